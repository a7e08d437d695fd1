export type {
  BundleAspect,
  CatalogListing,
  CatalogRecord,
  Diff,
  Finding,
  ImageUse,
  NameChanges,
  PackageDiff,
  PackageSummary,
} from "../api/content.ts";
export type { BundleGraph, ChannelEntry, ChannelGraph, PackageGraph } from "../api/graph.ts";
export type { CatalogStatus, PublishedRevision } from "../api/status.ts";
export { CatalogClient, type ReadOptions, type WatchOptions } from "./client.ts";
export { CatalogError, type ClientOptions } from "./connection.ts";
export type { HttpRequest, HttpResponse, Send } from "./send.ts";
