import { messageOf } from "../../api/failure.ts";
import type { Logger } from "pino";
import { WorkQueue } from "../../runtime/work-queue.ts";

export interface Chore {
  /** Completes "cannot …". */
  what: string;
  everyMs?: number;
  log: Logger;
  signal: AbortSignal;
}

/** Runs `work` now, after an error, on a schedule, and whenever the returned function is called; never twice at once. */
export function repeat({ what, everyMs, log, signal }: Chore, work: () => Promise<void>): () => void {
  const queue = new WorkQueue({
    work: () => work().then(() => everyMs),
    onError: (_key, error) => log.warn(`cannot ${what}, will try again: ${messageOf(error)}`),
    signal,
  });
  queue.add(what);
  return () => queue.add(what);
}
