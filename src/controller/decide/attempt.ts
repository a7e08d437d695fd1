import { type Recipe, recipeOf } from "../../api/recipe.ts";
import type { Attempt } from "../../api/status.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import type { Job } from "../ports.ts";
import { afterRetryAfter, RETRIES } from "../schedule.ts";

export interface AttemptFacts {
  /** The Job that the attempt names, if it exists. */
  job: Job | undefined;
  /** The name that an attempt's Job would have now. It changes with the objects and settings that the Job uses. */
  nameOf: (attempt: Attempt) => string;
  /** The time up to which retries are due. */
  retryBy: number;
  now: number;
}

export function newAttempt(recipe: Recipe, before: Attempt | undefined): Attempt {
  return { ...recipeOf(recipe), number: (before?.number ?? 0) + 1, hints: before?.hints };
}

export function isUnfinished(attempt: Attempt | undefined): attempt is Attempt {
  return attempt !== undefined && !attempt.digest && !attempt.failedAt;
}

export function retryAt(attempt: Attempt | undefined): number | undefined {
  return attempt?.failure?.retry === "withBackoff" ? backoffEnd(attempt) : undefined;
}

export function backoffEnd(attempt: Attempt | undefined): number | undefined {
  if (!attempt?.failedAt) return undefined;
  return afterRetryAfter(
    Date.parse(attempt.failedAt) + backoffMs(attempt.failures ?? 1, RETRIES, attempt.key),
    attempt.failure,
  );
}

/** Takes an attempt one step on: notes how its Job ended, or names the Job that should run. */
export function advance(attempt: Attempt, { job, nameOf, retryBy, now }: AttemptFacts): Attempt {
  const named = (next: Attempt): Attempt => ({ ...next, job: nameOf(next) });
  if (attempt.digest) return attempt;
  if (job?.result && !attempt.failedAt) {
    const { revision, hints } = job.result;
    const kept = hints.length > 0 ? hints : undefined;
    return { ...attempt, digest: revision.digest, hints: kept, failure: undefined, failures: undefined };
  }
  const isOutdated = attempt.job !== nameOf(attempt);
  if (attempt.failedAt) {
    if (isOutdated) return named(newAttempt(attempt, attempt));
    const due = (retryAt(attempt) ?? Number.POSITIVE_INFINITY) <= retryBy;
    return due ? named({ ...attempt, number: attempt.number + 1, failedAt: undefined }) : attempt;
  }
  if (isOutdated) return named({ ...attempt, failure: undefined, failures: undefined });
  if (!job?.failure) return attempt;
  const failures = (attempt.failures ?? 0) + 1;
  return { ...attempt, failure: job.failure, failures, failedAt: new Date(now).toISOString() };
}
