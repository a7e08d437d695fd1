import { type FailureReport, STORAGE_FULL } from "../../api/failure.ts";
import { WITHOUT_CLUSTER } from "../../api/page.ts";
import { type CatalogSpec, isForOlm } from "../../api/spec.ts";
import {
  type CatalogStatus,
  type Condition,
  conditionOf,
  isUnfinished,
  keptRevisions,
  OFFERED,
  ROLLED_OUT,
  wholeSeconds,
} from "../../api/status.ts";
import { refusalOf } from "../../guard/policy.ts";
import { nextOpening } from "../../guard/timing.ts";
import { countOf } from "../../runtime/wording.ts";
import type { MirrorState } from "../../ports/installation.ts";

/** Where an unfinished attempt's Job stands. */
export type JobState = "running" | "queued" | "awaitingNode" | FailureReport;

export interface ConditionFacts {
  spec: CatalogSpec;
  generation: number;
  request: { hash: string; inputs: string };
  /** Whether a copy of `status.revision` is at hand. */
  serving: boolean;
  /** Whether it reaches OLM, and so has rollouts. */
  isFollowed: boolean;
  unpack: JobState;
  /** Undefined when nothing waits for the restore. */
  restore: JobState | undefined;
  isUnsaved: boolean;
  /** The attempt's source, in a few words. */
  source: string;
  /** Undefined when no OLM adapter runs. */
  mirror?: MirrorState;
  now: number;
}

interface ConditionValue {
  holds: boolean;
  reason: string;
  message: string;
  /** Set when something is failing, rather than under way. */
  failure?: FailureReport;
  /** Set when only a change can help. */
  stalled?: boolean;
}

const yes = (reason: string, message: string): ConditionValue => ({ holds: true, reason, message });
const no = (reason: string, message: string): ConditionValue => ({ holds: false, reason, message });
const failing = (failure: FailureReport): ConditionValue => ({
  ...no(failure.reason, failure.message),
  failure,
  stalled: failure.retry === "onChange",
});

const NO_ADAPTER = no("AdapterDisabled", WITHOUT_CLUSTER);

const UNSAVED = failing({ ...STORAGE_FULL, message: `the status cannot be saved: ${STORAGE_FULL.message}` });

/** The one place that derives the conditions and the phase, from the rest of the status. */
export function withConditions(status: CatalogStatus, facts: ConditionFacts): CatalogStatus {
  const unpacked = unpackedOf(status, facts);
  const ready = facts.isUnsaved ? UNSAVED : readyOf(status, unpacked, facts);
  const condition = (type: string, { holds, reason, message }: ConditionValue): Condition => {
    const before = conditionOf(status, type);
    const value = holds ? "True" : "False";
    const lastTransitionTime = before?.status === value ? before.lastTransitionTime : wholeSeconds(facts.now);
    return { type, status: value, reason, message, observedGeneration: facts.generation, lastTransitionTime };
  };
  const underWay = unpacked.reason === "Unpacking" || (unpacked.reason === "UnpackPending" && !facts.spec.suspend);
  return {
    ...status,
    observedGeneration: facts.generation,
    catalogSource: facts.mirror?.catalogSource,
    phase: phaseOf(ready, unpacked, Boolean(status.restore && facts.restore)),
    conditions: [
      condition("Ready", ready),
      condition("Serving", servingOf(status, facts)),
      condition("Unpacked", unpacked),
      ...(ready.stalled && !underWay ? [condition("Stalled", { ...ready, holds: true })] : []),
      ...(isForOlm(facts.spec) ? [condition(OFFERED, offeredOf(status, facts.mirror))] : []),
      ...(facts.isFollowed && status.revision ? [condition(ROLLED_OUT, rolledOutOf(status))] : []),
    ],
  };
}

function offeredOf({ revision, offering }: CatalogStatus, mirror: MirrorState = NO_ADAPTER): ConditionValue {
  if (offering?.message && ["Pending", "NotServing", "AwaitingApproval"].includes(mirror.reason)) {
    return no("AwaitingApproval", offering.message);
  }
  const isBehind = mirror.holds && mirror.digest !== revision?.digest;
  return isBehind ? no("Pending", "the new revision is on its way to OLM") : mirror;
}

/** Anyone may read a message, so it names no extension. */
function rolledOutOf({ revision, rollout }: CatalogStatus): ConditionValue {
  if (!rollout || rollout.digest !== revision?.digest)
    return no("Pending", "it is not known yet how the extensions stand");
  const { arrived, progressing, stuck, rolledOutAt } = rollout;
  const all = countOf(arrived + progressing + stuck, "affected extension");
  if (rolledOutAt) return yes("Succeeded", arrived > 0 ? `${arrived} of ${all} arrived` : "it affects no extension");
  if (progressing + stuck === 0) return no("Pending", "OLM does not have the served revision yet");
  const message = `${arrived} of ${all} arrived, ${progressing} on the way, ${stuck} stuck`;
  return stuck > 0 ? no("Stuck", `${message}; "kubectl catalog rollout" has OLM's errors`) : no("Progressing", message);
}

function unpackedOf({ attempt, resolution }: CatalogStatus, facts: ConditionFacts): ConditionValue {
  const { request, unpack, source, spec } = facts;
  const current = attempt?.request === request.hash ? attempt : undefined;
  const failure = [
    resolution?.request === request.hash ? resolution.failure : undefined,
    isUnfinished(current) && typeof unpack === "object" ? unpack : undefined,
    current?.failure,
  ].find((candidate) => candidate !== undefined);
  if (failure && !spec.suspend) return { ...no("UnpackFailed", failure.message), failure };
  if (current?.digest) return yes("UnpackSuccessful", `unpacked ${source}`);
  if (spec.suspend) return no("UnpackPending", "nothing is fetched while spec.suspend is true");
  if (!current) return no("UnpackPending", "resolving the source");
  if (unpack === "queued") return no("UnpackPending", "waiting for other Catalogs' Jobs to end");
  if (unpack === "awaitingNode") return no("UnpackPending", "waiting for the autoscaler to add a node for the Job");
  return no("Unpacking", `unpacking ${source}`);
}

function servingOf({ revision, lost }: CatalogStatus, { serving }: ConditionFacts): ConditionValue {
  if (revision && serving) return yes("Available", `serving revision ${revision.digest}`);
  if (revision && !lost) return no("Restoring", `no copy of revision ${revision.digest} is left; unpacking it again`);
  if (!lost) return no("NothingPublished", "no revision has been published yet");
  const message = `no copy of revision ${lost} is left and its source does not have it now; it is served again if it comes back, or what the source has now takes its place`;
  return no("ContentLost", message);
}

function readyOf(status: CatalogStatus, unpacked: ConditionValue, facts: ConditionFacts): ConditionValue {
  const { restore } = status;
  const revision = status.lost ? undefined : status.revision;
  const { spec, request } = facts;
  const serving = servingOf(status, facts);
  if (restore && facts.restore) {
    const failure = typeof facts.restore === "object" ? facts.restore : restore.failure;
    const message = "no copy of a revision that is needed is left; unpacking it again";
    const servesPin = serving.holds && revision?.digest === spec.publish.pinnedDigest;
    if (!servesPin)
      return failure ? failing(failure) : no("Restoring", revision && !serving.holds ? serving.message : message);
  }
  if (revision && !serving.holds) return serving;
  if (spec.publish.pinnedDigest) return readyWhenPinned(spec.publish.pinnedDigest, status, unpacked, facts);
  if (unpacked.failure) return failing(unpacked.failure);

  const proposed = status.proposed?.request === request.hash ? status.proposed : undefined;
  if (proposed?.reason === "ReplicationFailed") return failing({ ...proposed, retry: "withBackoff" });
  if (proposed?.reason === "InvalidCatalog") return failing({ ...proposed, retry: "onChange" });
  if (revision?.request === request.hash) {
    const refusal = refusalOf(revision, spec);
    if (refusal) return failing({ ...refusal, message: `the served ${refusal.message}`, retry: "onChange" });
    const opening = nextOpening(spec.publish, facts.now);
    const notes = [
      serving.message,
      revision.findings > 0 && `findings: ${revision.findings}, such as ${revision.firstFindings}`,
      revision.warnings && `warning: ${revision.warnings}`,
      proposed &&
        `a newer one ${proposed.until ? `waits until ${proposed.until}` : "awaits approval"}, see status.proposed`,
      typeof opening !== "number" && `warning: ${opening.fault}`,
      spec.suspend && "fetching is suspended",
    ];
    return yes("Serving", notes.filter(Boolean).join("; "));
  }
  if (proposed) return { ...no(proposed.reason, proposed.message), stalled: !proposed.until };
  if (spec.suspend) return { ...no("Suspended", "set spec.suspend to false to fetch this source"), stalled: true };
  return status.lost ? serving : unpacked;
}

function readyWhenPinned(
  pin: string,
  status: CatalogStatus,
  unpacked: ConditionValue,
  { spec }: ConditionFacts,
): ConditionValue {
  const pinned = keptRevisions(status).find(({ digest }) => digest === pin);
  const refusal = pinned && refusalOf(pinned, spec);
  if (refusal) return failing({ ...refusal, retry: "onChange" });
  if (status.revision?.digest === pin)
    return yes("Pinned", `serving revision ${pin}, as spec.publish.pinnedDigest asks`);
  if (status.proposed?.digest === pin) return failing({ ...status.proposed, retry: "withBackoff" });
  const unknown = `spec.publish.pinnedDigest names ${pin}, which this Catalog does not keep; name a digest from its status or remove the pin`;
  if (unpacked.failure)
    return failing({
      ...unpacked.failure,
      reason: "RevisionNotFound",
      message: `${unknown}. Also: ${unpacked.message}`,
    });
  // A cluster that is rebuilt from git has the pin before it has the revision.
  if (!unpacked.holds && !status.revision && !spec.suspend) return unpacked;
  return failing({ reason: "RevisionNotFound", message: unknown, retry: "onChange" });
}

function phaseOf(ready: ConditionValue, unpacked: ConditionValue, isRestoring: boolean): CatalogStatus["phase"] {
  if (ready.failure || unpacked.failure) return "Failing";
  if (isRestoring || unpacked.reason === "Unpacking") return "Unpacking";
  return unpacked.holds ? "Unpacked" : "Pending";
}
