import type { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";
import type { Bundles } from "../ports/bundles.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import type { Installation, MirrorState } from "../ports/installation.ts";
import type { Jobs } from "../ports/jobs.ts";
import type { References } from "../ports/references.ts";
import type { Revisions } from "../ports/revisions.ts";
import type { Sources } from "../unpack/dispatch.ts";
import type { Address } from "./decide/addresses.ts";
import type { Changes } from "./decide/observed.ts";
import type { Assessor } from "./guard/assessor.ts";
import type { Follower } from "./guard/follower.ts";
import type { Publications } from "./guard/publications.ts";
import type { JobSlots } from "./job-slots.ts";
import type { Resolver } from "./resolve/resolver.ts";
import type { Transfers } from "./transfers.ts";

/** What the reconciler is wired to. */
export interface Ports {
  catalogs: Catalogs;
  references: References;
  jobs: Jobs;
  revisions: Revisions;
  bundles: Bundles;
  /** Read in place of the bundles' images. */
  bundleDirectory?: string;
  sources: Sources;
  /** Absent when nothing feeds OLM. */
  installation?: Installation;
  /** Whether admission vouches for the name in a decision. */
  checksNames?: boolean;
  address(): Address;
  mirrorStateOf?(catalog: Catalog): MirrorState | undefined;
  now(): number;
  log: Logger;
}

/** The ports, and what is remembered for one term of leadership. */
export interface Reconciler extends Ports {
  resolver: Resolver;
  slots: JobSlots;
  comparisons: LRUCache<string, Changes>;
  assessor: Assessor;
  follower: Follower;
  publications: Publications;
  transfers: Transfers;
  requeue(name: string): void;
  onWritten(name: string, before: CatalogStatus, after: CatalogStatus): void;
  /** Aborted when this replica may no longer write. */
  signal: AbortSignal;
}
