import { tmpdir } from "node:os";
import type { CatalogListing } from "../../api/content.ts";
import { keptRevisions } from "../../api/status.ts";
import type { Crd } from "../../bundle/crd/crd.ts";
import type { Inspector, KnownBundleFacts } from "../../bundle/inspect/ports.ts";
import { DEFAULT_LIMITS } from "../../fbc/limits.ts";
import { parseReference } from "../../registry/reference.ts";
import { type BundleAccess, transportsOf } from "../../unpack/bundles/access.ts";
import { BundlePuller } from "../../unpack/bundles/puller.ts";
import type { BundleFlags } from "../flags/bundles.ts";
import type { SourceOptions } from "../flags/source.ts";
import { parseSource } from "../flags/source-argument.ts";
import { contextOf } from "../read-source.ts";
import type { Reader } from "../remote/reader.ts";
import { type AskServer, bundleSource } from "./source.ts";

export type InspectFlags = BundleFlags & SourceOptions;

/** A Catalog of another cluster. */
export interface Elsewhere {
  reader: Reader;
  listing: CatalogListing;
}

/** What a command has at hand. */
export interface Setting {
  reader?: Reader;
  /** The revisions for which the server may have looked into bundles. */
  revisions?: [listing: CatalogListing, digest: string][];
  /** Where those revisions are, if this cluster lacks them. */
  elsewhere?: Elsewhere;
  /** The SOURCE arguments. */
  sources?: string[];
  /** Those of `-f`. */
  crds?: readonly Crd[];
  signal?: AbortSignal;
}

/** Undefined with `--no-bundles`, and where every Catalog concerned has opted out. */
export function inspectorFor(flags: InspectFlags, setting: Setting): Inspector | undefined {
  const { reader, revisions = [], crds = [] } = setting;
  const hasOptedOut = revisions.length > 0 && revisions.every(([{ inspectBundles }]) => inspectBundles === false);
  if (flags.bundles === false || (hasOptedOut && !flags.bundleDir)) return undefined;
  const server = setting.elsewhere?.reader ?? reader;
  const askServer = server && !flags.bundleDir ? serverOf(server, placesOf(setting)) : undefined;
  return {
    bundles: bundleSource(pullerFor(flags, setting), askServer),
    surroundings: reader?.cluster?.surroundings() ?? { crd: async (name) => crds.find((crd) => crd.name === name) },
  };
}

export function pullerFor(flags: InspectFlags, setting: Setting): BundlePuller {
  const { signal = new AbortController().signal } = setting;
  const ofCatalogs = placesOf(setting)
    .flatMap(([{ status }, digest]) => keptRevisions(status).filter((kept) => kept.digest === digest))
    .flatMap(({ resolvedSource }) => transportsOf(resolvedSource))
    .map(({ host, plainHTTP }) => ({ host, plainHTTP }))
    .filter(({ plainHTTP }) => plainHTTP);
  const access = { directory: flags.bundleDir, transports: [...ofCatalogs, ...plainTransports(flags, setting)] };
  return new BundlePuller(access, contextOf(flags, { limits: DEFAULT_LIMITS, scratch: tmpdir(), signal }));
}

function placesOf({ revisions = [], elsewhere }: Setting): [CatalogListing, string][] {
  return revisions.map(([listing, digest]) => [elsewhere?.listing ?? listing, digest]);
}

/** Where a SOURCE is an image, `--plain-http` is about its registry, and must send no other's login in the clear. */
function plainTransports(flags: InspectFlags, { sources = [] }: Setting): BundleAccess["transports"] {
  if (!flags.plainHttp) return [];
  const refs = sources.flatMap((source) => parseSource(source, flags).image?.ref ?? []);
  return refs.length > 0
    ? refs.map((ref) => ({ host: parseReference(ref).host, plainHTTP: true }))
    : [{ plainHTTP: true }];
}

function serverOf(reader: Reader, revisions: [CatalogListing, string][]): AskServer {
  return async ({ key }) => {
    for (const [listing, digest] of revisions) {
      const path = `/catalogs/${listing.name}/revisions/${digest}/api/v1/bundle?image=${encodeURIComponent(key)}`;
      const known = await reader.getJson<KnownBundleFacts>(listing, path).catch(() => undefined);
      if (known) return known;
    }
    return undefined;
  };
}
