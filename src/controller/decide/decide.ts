import type { CatalogStatus } from "../../api/status.ts";
import { stableJson } from "../../runtime/hash.ts";
import type { Task } from "../../unpack/job/task.ts";
import type { Job } from "../ports.ts";
import { earliest } from "../schedule.ts";
import { withAddresses } from "./addresses.ts";
import { bounded, withFilters } from "./bounds.ts";
import { withConditions } from "./conditions.ts";
import { decideFetch } from "./fetch.ts";
import { attemptFacts, progressOf, uploadCheckAt } from "./jobs.ts";
import { copyKey, copyOf, type Observed, type RevisionName } from "./observed.ts";
import { dropsPinned } from "./publish.ts";
import { resolveDueAt } from "./resolve.ts";
import { decideRestore, restoreDueAt } from "./restore.ts";
import { decideServed } from "./serve.ts";

const REPLICATION_RETRY_MS = 5000;
const IMPACT_RETRY_MS = 10_000;

export type Action =
  | { kind: "resolve" }
  | { kind: "replicate"; revision: RevisionName }
  | { kind: "takeSlot" | "waitForSlot" }
  | { kind: "writeStatus" }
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
  const resolve: Action[] = isResolveDue ? [{ kind: "resolve" }] : [];

  const fetched = decideFetch(before, {
    ...attemptFacts("attempt", observed),
    request,
    resolution: resolving.latest,
    suspended: spec.suspend ?? false,
    sources,
  });
  const { lastHandledRefresh } = fetched;
  // A new revision waits until the pinned one has left the one place for a proposal.
  const served = decideServed(
    dropsPinned(before, fetched, spec) ? { ...before, lastHandledRefresh } : fetched,
    observed,
  );
  if ("replicate" in served) {
    const actions: Action[] = [...resolve, { kind: "replicate", revision: served.replicate }];
    return { status: catalog.status, actions, requeueAt: undefined };
  }
  const next = decideRestore(served.status, served.missing, {
    ...attemptFacts("restore", observed),
    retryBy: now,
    refreshed: lastHandledRefresh !== before.lastHandledRefresh,
    edited: metadata.generation !== before.observedGeneration,
    pinnedDigest: spec.publish.pinnedDigest,
    copyOf: (revision) => copyOf(revision, observed),
  });

  const [restore, unpack] = [progressOf("restore", next, observed), progressOf("attempt", next, observed)];
  const located = withAddresses(next, metadata.name, observed.address, (it) => observed.images.get(copyKey(it)));
  const described = withConditions(located, {
    ...observed,
    spec,
    generation: metadata.generation,
    serving: served.serving,
    unpack: unpack.progress,
    restore: served.inBackground ? undefined : restore.progress,
    source: next.attempt ? sources.describe(next.attempt.resolvedSource) : "",
  });
  const status = bounded(described, spec);
  const tasks = [restore.task, unpack.task].filter((task) => task !== undefined);
  const unnamed = observed.jobs.filter(({ name }) => name !== status.attempt?.job && name !== status.restore?.job);
  const when = (holds: unknown, action: Action): Action[] => (holds ? [action] : []);
  return {
    status,
    actions: [
      ...resolve,
      ...when(tasks.length > 0, { kind: "takeSlot" }),
      ...when(restore.progress === "queued" || unpack.progress === "queued", { kind: "waitForSlot" }),
      ...when(stableJson(status) !== stableJson(catalog.status), { kind: "writeStatus" }),
      ...when(before.resolution && !status.resolution, { kind: "forgetResolution" }),
      ...unnamed.map((job): Action => ({ kind: "removeJob", job })),
      ...tasks.map((task): Action => ({ kind: "startJob", task })),
    ],
    requeueAt: earliest(
      isResolveDue ? undefined : resolveAt,
      uploadCheckAt(observed),
      restoreDueAt(status.restore, served.missing),
      status.proposed?.reason === "ReplicationFailed" ? now + REPLICATION_RETRY_MS : undefined,
      status.proposed?.impact?.incomplete && now + IMPACT_RETRY_MS,
    ),
  };
}
