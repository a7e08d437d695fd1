import type { Catalog } from "../../api/catalog.ts";
import type { Revision, Rollout } from "../../api/status.ts";
import type { MirrorState } from "../../ports/installation.ts";
import type { Job } from "../../ports/jobs.ts";
import type { Copy } from "../../ports/revisions.ts";
import type { Sources } from "../../unpack/dispatch.ts";
import type { Task } from "../../unpack/job/task.ts";
import type { Install } from "../../unpack/unpacker.ts";
import type { Assessed } from "../guard/assessor.ts";
import type { Request } from "../resolve/request.ts";
import type { Resolving } from "../resolve/resolver.ts";
import type { Transferred } from "../transfers.ts";
import type { Address } from "./addresses.ts";

export type RevisionName = Pick<Revision, "digest" | "key">;

/** How a revision differs from the served one. */
export interface Changes {
  summary: string;
  /** What it removes or strands, which `Guarded` does not let through. */
  removals: string[];
}

/** All that one reconcile has read. */
export interface Observed {
  catalog: Catalog;
  request: Request;
  resolving: Resolving;
  /** This Catalog's unpack Jobs. */
  jobs: Job[];
  hasSlot: boolean;
  templates: Record<Task["runsIn"], string>;
  install: Install;
  /** Of each object that a Job may need, by `referenceKey`. One that does not exist has none. */
  versions: Map<string, string | undefined>;
  /** By `copyKey`, for each kept or uploaded revision. */
  copies: Map<string, Copy>;
  /** Those that may be served next and are not here, and that the other replicas have yet to be asked for. */
  toFetch: RevisionName[];
  /** The same of the other kept ones, for which no decision waits. */
  earlierToFetch: RevisionName[];
  /** By `changesKey`, for each pair of those that can be compared. */
  changes: Map<string, Changes>;
  assessed: Assessed;
  /** Undefined unless it has been worked out from the cluster as it is. */
  rollout?: Rollout;
  /** Whether admission vouches for the name in a decision. */
  checksNames: boolean;
  /** By `copyKey`, the digest of each revision's image that this replica can serve. */
  images: Map<string, string | undefined>;
  transferred: Transferred;
  /** Whether the last status could be kept only in memory, because the disk is full. */
  isUnsaved: boolean;
  address: Address;
  /** Undefined when no OLM adapter runs. */
  mirror?: MirrorState;
  /** Only its pure methods. */
  sources: Pick<Sources, "identity" | "describe" | "references" | "runsIn">;
  now: number;
}

export function copyKey({ digest, key }: RevisionName): string {
  return `${digest} ${key}`;
}

export function copyOf(revision: RevisionName, { copies }: Pick<Observed, "copies">): Copy {
  return copies.get(copyKey(revision)) ?? "unknown";
}

export function isAtHand(revision: RevisionName, observed: Pick<Observed, "copies">): boolean {
  return copyOf(revision, observed) === "here";
}

export function changesKey(from: RevisionName | undefined, to: RevisionName | undefined): string {
  return `${from?.digest} ${to?.digest}`;
}
