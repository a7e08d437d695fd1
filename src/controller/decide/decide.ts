import {
  type CatalogStatus,
  keptRevisions,
  type Revision,
  type WaitingRevision,
  waitingRevisions,
} from "../../api/status.ts";
import { termsOf } from "../../guard/offering.ts";
import { ripeAt } from "../../guard/timing.ts";
import { withFilters } from "../../api/shared-filters.ts";
import type { Job } from "../../ports/jobs.ts";
import { stableJson } from "../../runtime/hash.ts";
import type { Task } from "../../unpack/job/task.ts";
import { earliest, IMPACT_GRACE_MS } from "../schedule.ts";
import { withAddresses } from "./addresses.ts";
import { bounded } from "./bounds.ts";
import { withConditions } from "./conditions.ts";
import { decideFetch } from "./fetch.ts";
import { attemptFacts, jobStateOf, uploadCheckAt } from "./jobs.ts";
import { copyKey, copyOf, isAtHand, type Observed, type RevisionName } from "./observed.ts";
import { resolveDueAt } from "./resolve.ts";
import { decideRestore, restoreDueAt } from "./restore.ts";
import { isFollowed, toFollow, withRollout } from "./rollout.ts";
import { decideServed } from "./serve.ts";

const REPLICATION_RETRY_MS = 5000;

export type Action =
  | { kind: "resolve" }
  | { kind: "fetchCopy" | "replicate"; revision: RevisionName }
  | { kind: "forgetTransfers" }
  | { kind: "assess"; revisions: Revision[] }
  | { kind: "follow"; digest: string | undefined }
  | { kind: "takeSlot" | "waitForSlot" }
  | { kind: "writeStatus" }
  /** A write of the status that changes what OLM is given. */
  | { kind: "publishToOlm"; isByVerdict: boolean }
  | { kind: "forgetResolution" }
  | { kind: "removeJob"; job: Job }
  | { kind: "startJob"; task: Task };

export interface Decision {
  status: CatalogStatus;
  /** In order. The status names a Job before it is started, and stops naming one before it is removed. */
  actions: Action[];
  requeueAt: number | undefined;
}

export function decide(observed: Observed): Decision {
  const { catalog, request, resolving, sources, now } = observed;
  const { spec, metadata } = catalog;
  const before = withFilters(catalog.status);
  const resolveAt = resolveDueAt(observed);
  const isResolveDue = resolveAt !== undefined && resolveAt <= now;
  const toFetch = [...observed.toFetch, ...observed.earlierToFetch];
  const background: Action[] = [
    ...when(isResolveDue, { kind: "resolve" }),
    ...toFetch.map((revision): Action => ({ kind: "fetchCopy", revision })),
  ];
  /** Each piece of background work brings another reconcile when it ends. */
  const waitFor = (work: Action[], until?: number): Decision => ({
    status: catalog.status,
    actions: [...background, ...work],
    requeueAt: until,
  });
  const isPinAtHand = keptRevisions(before).some(
    (it) => it.digest === spec.publish.pinnedDigest && isAtHand(it, observed),
  );
  if (observed.toFetch.length > 0 && !isPinAtHand) return waitFor([]);

  const fetched = decideFetch(before, {
    ...attemptFacts("attempt", observed),
    request,
    resolution: resolving.latest,
    suspended: spec.suspend ?? false,
    sources,
  });
  const { lastHandledRefresh } = fetched;
  const served = decideServed(fetched, observed);
  if ("replicate" in served) return waitFor([{ kind: "replicate", revision: served.replicate }]);
  const assess: Action = { kind: "assess", revisions: served.toAssess };
  const graceEnd = (observed.assessed.pendingSince ?? now) + IMPACT_GRACE_MS;
  if (served.isAssessing && now < graceEnd) return waitFor([assess], graceEnd);

  const next = decideRestore(withRollout(served.status, observed), served.missing, {
    ...attemptFacts("restore", observed),
    retryBy: now,
    refreshed: lastHandledRefresh !== before.lastHandledRefresh,
    edited: metadata.generation !== before.observedGeneration,
    pinnedDigest: spec.publish.pinnedDigest,
    copyOf: (revision) => copyOf(revision, observed),
  });

  const [restore, unpack] = [jobStateOf("restore", next, observed), jobStateOf("attempt", next, observed)];
  const located = withAddresses(next, metadata.name, observed.address, (it) => observed.images.get(copyKey(it)));
  const described = withConditions(located, {
    ...observed,
    spec,
    generation: metadata.generation,
    serving: served.serving,
    isFollowed: isFollowed(observed),
    unpack: unpack.state,
    restore: served.inBackground ? undefined : restore.state,
    source: next.attempt ? sources.describe(next.attempt.resolvedSource) : "",
  });
  const status = bounded(described, spec);
  const tasks = [restore.task, unpack.task].filter((task) => task !== undefined);
  const unnamed = observed.jobs.filter(({ name }) => name !== status.attempt?.job && name !== status.restore?.job);
  const isPublication = observed.assessed.always?.kind !== "notOffered" && givenToOlm(status) !== givenToOlm(before);
  const write: Action = isPublication
    ? { kind: "publishToOlm", isByVerdict: served.isByVerdict }
    : { kind: "writeStatus" };
  return {
    status,
    actions: [
      ...background,
      ...when(tasks.length > 0, { kind: "takeSlot" }),
      ...when(restore.state === "queued" || unpack.state === "queued", { kind: "waitForSlot" }),
      ...when(stableJson(status) !== stableJson(catalog.status), write),
      assess,
      { kind: "follow", digest: toFollow(status, observed) },
      // Or two fetches would each outlast the other's outcome, for ever.
      ...when(toFetch.length === 0, { kind: "forgetTransfers" }),
      ...when(before.resolution && !status.resolution, { kind: "forgetResolution" }),
      ...unnamed.map((job): Action => ({ kind: "removeJob", job })),
      ...tasks.map((task): Action => ({ kind: "startJob", task })),
    ],
    requeueAt: earliest(
      isResolveDue ? undefined : resolveAt,
      uploadCheckAt(observed),
      restoreDueAt(status.restore, served.missing),
      ...waitingRevisions(status).map((waiting) => dueAt(waiting, observed)),
    ),
  };
}

function dueAt(waiting: WaitingRevision, { catalog, now }: Observed): number | undefined {
  if (waiting.reason === "ReplicationFailed") return now + REPLICATION_RETRY_MS;
  const ripe = ripeAt(waiting, catalog.spec.publish, now);
  return earliest(ripe > now ? ripe : undefined, waiting.until ? Date.parse(waiting.until) : undefined);
}

function when(holds: unknown, action: Action): Action[] {
  return holds ? [action] : [];
}

function givenToOlm({ revision, offering }: CatalogStatus): string {
  return stableJson([revision?.digest, offering && !offering.message && termsOf(offering)]);
}
