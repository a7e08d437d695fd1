import type { Catalog } from "./catalog.ts";
import type { CatalogSourceSpec } from "./spec.ts";
import type { CatalogStatus } from "./status.ts";
import { withFilters } from "./shared-filters.ts";

/** One record of a File-Based Catalog. */
export interface CatalogRecord {
  schema?: string;
  package?: string;
  name?: string;
  [field: string]: unknown;
}

/** The body of `GET /catalogs/NAME`, and an item of `GET /catalogs`. */
export interface CatalogListing {
  name: string;
  status: CatalogStatus;
  /** With `spec.olm`: what OLM ranks it and selects it by. */
  olm?: { priority: number; labels: Record<string, string> };
  catalogSource?: CatalogSourceSpec;
  /** Present where its spec has opted out. */
  inspectBundles?: false;
}

export function listingOf({
  metadata: { name, labels = {} },
  spec: { olm, catalogSource, publish },
  status,
}: Catalog): CatalogListing {
  return {
    name,
    status: withFilters(status),
    ...(olm && { olm: { priority: olm.priority, labels } }),
    ...(catalogSource && { catalogSource }),
    ...(publish.inspectBundles === false && { inspectBundles: false }),
  };
}

export interface Finding {
  /** A stable name, such as `channel-multiple-heads`. */
  rule: string;
  /** An error stops a revision under `Strict`; a warning never does. */
  severity: "error" | "warning";
  message: string;
  package?: string;
  /** Absent when the finding is about the whole catalog. */
  file?: string;
  line?: number;
}

/** An item of `GET …/api/v1/packages`. */
export interface PackageSummary {
  name: string;
  displayName?: string;
  description?: string;
  defaultChannel?: string;
  channels: { name: string; head?: string; version?: string }[];
  bundles: number;
  deprecated: boolean;
  /** Whether `packages/NAME/icon` has an image. */
  hasIcon?: true;
  keywords?: string[];
  categories?: string[];
  /** Each `GROUP/VERSION/KIND` that the head of some channel provides. */
  provides?: string[];
}

/** An item of `GET …/api/v1/images`. */
export interface ImageUse {
  image: string;
  packages: string[];
  bundles: string[];
}

/** `metadata` stands alone, for a bundle in which nothing else differs. */
export type BundleAspect = "image" | "relatedImages" | "apis" | "dependencies" | "properties" | "metadata";

export interface NameChanges {
  added: string[];
  removed: string[];
  changed: string[];
}

/** How one package that both revisions have differs between them. */
export interface PackageDiff {
  name: string;
  /** Whether a record changed that is neither a channel nor a bundle, such as the package's own. */
  metadataChanged: boolean;
  defaultChannel?: { from?: string; to?: string };
  channels: NameChanges;
  bundles: NameChanges;
  /** What differs in each of `bundles.changed`. */
  bundleChanges: { bundle: string; changes: BundleAspect[] }[];
  movedHeads: { channel: string; from?: string; to?: string }[];
  newDeprecations: { schema: string; name?: string; message: string }[];
  /** Bundles that had a way to upgrade in a channel, or were removed from it, and now have none. */
  stranded: { channel: string; bundle: string }[];
}

export interface Diff {
  packages: { added: string[]; removed: string[]; changed: PackageDiff[] };
}

/** The header in which every content response names its revision's digest. */
export const REVISION_HEADER = "x-catalog-revision";
