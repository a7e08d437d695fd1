import { isUnfinished } from "../../api/status.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import { afterRetryAfter, earliest, nextPollAt, RETRIES } from "../schedule.ts";
import { retryAt } from "./attempt.ts";
import type { Observed } from "./observed.ts";

/** When to resolve the source next. A restart alone is no reason to. */
export function resolveDueAt({ catalog, request, resolving }: Observed): number | undefined {
  const { spec, status, metadata } = catalog;
  const { latest, since, failures, isRunning } = resolving;
  if (spec.suspend || "failure" in request || isRunning) return undefined;
  const recorded = status.resolution?.inputs === request.inputs ? status.resolution : undefined;
  // The controller's own environment, such as its proxy, is fixed by a restart, which changes no input.
  const mayBeFixed = recorded?.failure?.retry === "withBackoff" || recorded?.failure?.reason === "InvalidConfiguration";
  if (!latest && (!recorded || mayBeFixed)) return afterRetryAfter(0, recorded?.failure);

  const lastAt = latest?.at ?? since;
  const failure = latest ? ("failure" in latest ? latest.failure : undefined) : recorded?.failure;
  // A poll waits for the Job, or a source that moves faster than it unpacks would never be published.
  const unpacking = isUnfinished(status.attempt) && status.attempt.job;
  // A retry resolves the source first, since what failed may be gone from it.
  const jobRetryAt = failure ? undefined : retryAt(status.attempt);
  const dueAt = earliest(
    failure?.retry === "withBackoff" ? lastAt + backoffMs(failures, RETRIES, metadata.uid) : undefined,
    request.pollMs && !unpacking ? nextPollAt(lastAt, request.pollMs, metadata.uid) : undefined,
    jobRetryAt !== undefined && jobRetryAt > (latest?.at ?? 0) ? jobRetryAt : undefined,
  );
  return dueAt === undefined ? undefined : afterRetryAfter(dueAt, failure);
}
