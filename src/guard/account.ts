// The one account of a cluster, from which the controller, the CLI and the page all judge.
import type { Catalog } from "../api/catalog.ts";
import { type CatalogListing, listingOf } from "../api/content.ts";
import { messageOf } from "../api/failure.ts";
import { type Extension, readExtension } from "../plan/extension.ts";
import { type Memory, withMemory } from "./memory.ts";
import {
  type ClusterCatalogObject,
  type Feed,
  mayReachOlm,
  type Offer,
  offersOfCluster,
  offersOfListings,
} from "./offers.ts";
import { NO_V0, type V0Account, type V0Cluster, v0OfCluster, v0OfListings } from "./v0/account.ts";

/** OLM's objects, as the API server or a folder of manifests gives them. */
export type OlmObjects =
  | { kind: "absent" }
  | { kind: "unreadable"; why: string }
  | {
      kind: "listed";
      /** Absent where only OLM v0 is installed. */
      extensions?: readonly unknown[];
      /** Absent where they are not a resource. The Catalogs with `spec.olm` are then OLM's. */
      clusterCatalogs?: readonly ClusterCatalogObject[];
      memory: Memory;
      v0?: V0Cluster;
    };

export type Account =
  /** There is no OLM, so nothing is installed. */
  | { kind: "absent" }
  /** `publicWhy` is for a status, which anyone may read. `reaching` names the Catalogs that may reach OLM. */
  | { kind: "unreadable"; why: string; publicWhy: string; reaching: string[] }
  | KnownAccount;

export interface KnownAccount {
  kind: "known";
  extensions: readonly Extension[];
  offers: readonly Offer[];
  feeds: readonly Feed[];
  v0: V0Account;
}

export function accountOf(catalogs: readonly Catalog[], objects: OlmObjects): Account {
  const unreadable = (why: string, publicWhy = why): Account => {
    const reaching = catalogs.filter(mayReachOlm).map(({ metadata }) => metadata.name);
    return { kind: "unreadable", why, publicWhy, reaching };
  };
  if (objects.kind !== "listed") return objects.kind === "absent" ? objects : unreadable(objects.why);
  try {
    const extensions = objects.extensions?.filter(isResolved).map(readExtension);
    const { clusterCatalogs, v0: ofV0 } = objects;
    const v0 = ofV0?.isFromFiles
      ? v0OfListings(catalogs.map(listingOf), ofV0)
      : ofV0
        ? v0OfCluster(catalogs, ofV0)
        : NO_V0;
    if (!extensions) return { kind: "known", extensions: [], offers: [], feeds: [], v0 };
    return {
      kind: "known",
      v0,
      extensions: extensions.map((extension) => withMemory(extension, objects.memory)),
      ...(clusterCatalogs ? offersOfCluster(catalogs, clusterCatalogs) : offersOfListings(catalogs.map(listingOf))),
    };
  } catch (error) {
    return unreadable(messageOf(error), 'a ClusterExtension cannot be read; "kubectl catalog plan" says which');
  }
}

/** For a reader of a server, which tells of its Catalogs but of nothing that is installed. */
export function accountOfListings(
  listings: readonly CatalogListing[],
  extensions: readonly Extension[],
  files?: V0Cluster,
): KnownAccount {
  return {
    kind: "known",
    extensions,
    ...offersOfListings(listings),
    v0: files ? v0OfListings(listings, files) : NO_V0,
  };
}

/** Whether what this Catalog serves reaches OLM, or is meant to. */
export function reachesOlm(account: Account, name: string): boolean {
  if (account.kind === "known")
    return account.feeds.some((feed) => feed.name === name) || account.v0.feeds.some((feed) => feed.catalog === name);
  return account.kind === "unreadable" && account.reaching.includes(name);
}

/** OLM resolves nothing more for an extension that is being deleted, or that has another kind of source. */
export function isResolved(object: unknown): boolean {
  const { metadata, spec } = object as {
    metadata?: { deletionTimestamp?: string };
    spec?: { source?: { sourceType?: string } };
  };
  return !metadata?.deletionTimestamp && (spec?.source?.sourceType ?? "Catalog") === "Catalog";
}
