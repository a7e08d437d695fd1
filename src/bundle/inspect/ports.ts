// What a look inside bundles needs from outside.
import type { FailureReport } from "../../api/failure.ts";
import type { Crd } from "../crd/crd.ts";
import type { BundleFacts } from "../facts.ts";

export interface WantedBundle {
  /** Its image or, if no catalog has told one, its name. */
  key: string;
  image: string | undefined;
  package: string;
  version: string;
}

/** `missing`: the registry has said that there is no such image. `why` has the cause and the fix. */
export type BundleState = { kind: "read" | "pending" } | { kind: "missing" | "unreadable"; why: string };

/** The body of `GET …/api/v1/bundle`. */
export type KnownBundleFacts = { facts: BundleFacts } | { failure: FailureReport };

export function stateOfFailure({ reason, message }: FailureReport): BundleState {
  return { kind: reason === "NotFound" ? "missing" : "unreadable", why: message };
}

export interface BundleSource {
  /** Fetches those that it lacks, or starts to. It gives a state for each key. */
  prepare(bundles: WantedBundle[]): Promise<Map<string, BundleState>>;
  /** Of one that is `read`. They are asked for one at a time, and are not kept. */
  facts(key: string): Promise<BundleFacts>;
}

/** One thing that an account may or may not do, cluster-wide unless it has a namespace. */
export interface Access {
  verb: string;
  group: string;
  resource: string;
  name?: string;
  namespace?: string;
}

/** What is known of the cluster. A method is absent, or gives undefined, where that cannot be told. */
export interface Surroundings {
  /** Throws when a cluster cannot be asked. Without an answer, the installed bundle's CRD stands in. */
  crd?(name: string): Promise<Crd | "absent" | undefined>;
  countResources?(crd: Crd): Promise<number | undefined>;
  /** Such as `1.34.1`. */
  kubeVersion?(): Promise<string | undefined>;
  openShiftVersion?(): Promise<string | undefined>;
  /** Those of the accesses that the service account lacks. */
  denied?(account: { namespace: string; name: string }, accesses: Access[]): Promise<Access[] | undefined>;
}

export interface Inspector {
  bundles: BundleSource;
  surroundings: Surroundings;
}
