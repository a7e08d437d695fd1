import type { FailureReport } from "../api/failure.ts";
import type { Backoff } from "../runtime/backoff.ts";
import { fractionOf } from "../runtime/hash.ts";

/** For a source that failed to resolve, and for a Job that failed. */
export const RETRIES: Backoff = { firstMs: 2000, longestMs: 5 * 60_000 };

/** Most impacts, and most lists that are missing, are there sooner, and so no status has to say that one is unknown. */
export const IMPACT_GRACE_MS = 3000;

/** Postpones a time until the Retry-After of the failure, if it had one. */
export function afterRetryAfter(time: number, failure: FailureReport | undefined): number {
  return failure?.notBefore ? Math.max(time, Date.parse(failure.notBefore)) : time;
}

/** Polls fall on a grid that the seed shifts: Catalogs spread out, and no restart puts a poll off. */
export function nextPollAt(after: number, intervalMs: number, seed: string): number {
  const shift = Math.floor(fractionOf(seed) * intervalMs);
  return (Math.floor((after - shift) / intervalMs) + 1) * intervalMs + shift;
}

export function earliest(...times: (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}
