import { setTimeout as sleep } from "node:timers/promises";
import { fractionOf } from "./hash.ts";

export interface Backoff {
  firstMs: number;
  longestMs: number;
}

/** The delay after so many failures in a row. With a seed, every replica computes the same jitter. */
export function backoffMs(failures: number, { firstMs, longestMs }: Backoff, seed?: string): number {
  const jitter = seed === undefined ? Math.random() : fractionOf(seed, failures);
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - jitter / 4));
}

/** Waits, or stops waiting at an abort. Gives whether it waited to the end. */
export function pause(ms: number, signal: AbortSignal | undefined): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

/** The Retry-After that an error carries, or 0. */
export function waitAskedBy(error: unknown): number {
  return error instanceof Error && "retryAfterMs" in error ? Number(error.retryAfterMs) : 0;
}
