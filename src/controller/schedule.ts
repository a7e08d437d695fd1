import type { FailureReport } from "../api/failure.ts";
import { hashOf } from "../runtime/hash.ts";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 5 * 60_000;

/** Jitter comes from a seed, so that every replica computes the same time from the same status. */
export function backoffMs(failures: number, seed: string): number {
  const delay = Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);
  return Math.round(delay * (1 - fractionOf(seed, failures) / 4));
}

/** Puts a time off for as long as the source asked when it failed. */
export function afterQuiet(time: number, failure: FailureReport | undefined): number {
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

function fractionOf(...seed: unknown[]): number {
  return Number.parseInt(hashOf(...seed).slice(0, 8), 16) / 2 ** 32;
}
