import type { FailureReport } from "../../api/failure.ts";
import { type Recipe, recipeOf } from "../../api/recipe.ts";
import type { Attempt } from "../../api/status.ts";
import type { Job } from "../../ports/jobs.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import { afterRetryAfter, RETRIES } from "../schedule.ts";

export interface AttemptFacts {
  /** The Job that the attempt names, if it exists. */
  job: Job | undefined;
  /** The name that an attempt's Job would have now. It changes with all that the Job uses but credentials. */
  nameOf: (attempt: Attempt) => string;
  /** A hash of the credentials that its Job would get now. */
  credentialsOf: (attempt: Attempt) => string;
  /** The time up to which retries are due. */
  retryBy: number;
  now: number;
}

export function newAttempt(recipe: Recipe, before: Attempt | undefined): Attempt {
  return { ...recipeOf(recipe), number: (before?.number ?? 0) + 1, hints: before?.hints };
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
export function advance(attempt: Attempt, facts: AttemptFacts): Attempt {
  const { job, nameOf, credentialsOf, retryBy, now } = facts;
  if (attempt.digest) return attempt;
  if (job?.result && !attempt.failedAt) {
    const { revision, hints } = job.result;
    const kept = hints.length > 0 ? hints : undefined;
    return { ...attempt, digest: revision.digest, hints: kept, failure: undefined, failures: undefined };
  }
  const isOutdated = attempt.job !== nameOf(attempt);
  // New credentials replace no Job that is doing well.
  const isFailing = attempt.failedAt ?? job?.obstacle;
  const hasNewCredentials = attempt.credentials !== credentialsOf(attempt);
  if ((attempt.failedAt && isOutdated) || (isFailing && hasNewCredentials)) {
    return named(newAttempt(attempt, attempt), facts);
  }
  if (attempt.failedAt) {
    const due = (retryAt(attempt) ?? Number.POSITIVE_INFINITY) <= retryBy;
    return due ? named({ ...attempt, number: attempt.number + 1, failedAt: undefined }, facts) : attempt;
  }
  if (isOutdated) return named({ ...attempt, failure: undefined, failures: undefined }, facts);
  return job?.failure ? failed(attempt, job.failure, now) : attempt;
}

export function named(attempt: Attempt, { nameOf, credentialsOf }: AttemptFacts): Attempt {
  return { ...attempt, job: nameOf(attempt), credentials: credentialsOf(attempt) };
}

export function failed(attempt: Attempt, failure: FailureReport, now: number): Attempt {
  return { ...attempt, failure, failures: (attempt.failures ?? 0) + 1, failedAt: new Date(now).toISOString() };
}
