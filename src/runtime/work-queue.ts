import { backoffMs, waitAskedBy } from "./backoff.ts";

const CONCURRENCY = 16;
const AFTER_ERRORS = { firstMs: 500, longestMs: 30_000 };
/** A longer timer overflows and fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface WorkQueueOptions {
  /** Gives the delay after which the key should come again, if any. */
  work(key: string): Promise<number | undefined>;
  onError(key: string, error: unknown): void;
  signal: AbortSignal;
}

/** Works on each added key, never twice at once. A key that is added while it is worked on comes again. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #waiting = new Set<string>();
  readonly #running = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #errors = new Map<string, number>();

  constructor(options: WorkQueueOptions) {
    this.#options = options;
    options.signal.addEventListener("abort", () => {
      for (const timer of this.#timers.values()) clearTimeout(timer);
    });
  }

  get depth(): number {
    return this.#waiting.size;
  }

  add(key: string): void {
    this.#waiting.add(key);
    queueMicrotask(() => this.#fill());
  }

  #fill(): void {
    for (const key of this.#waiting) {
      if (this.#options.signal.aborted || this.#running.size >= CONCURRENCY) return;
      if (!this.#running.has(key)) void this.#run(key);
    }
  }

  async #run(key: string): Promise<void> {
    this.#waiting.delete(key);
    this.#running.add(key);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    const delay = await this.#attempt(key);
    this.#running.delete(key);
    if (delay !== undefined && !this.#options.signal.aborted) {
      this.#timers.set(
        key,
        setTimeout(() => this.add(key), Math.min(Math.max(delay, 1), LONGEST_TIMER_MS)),
      );
    }
    this.#fill();
  }

  async #attempt(key: string): Promise<number | undefined> {
    try {
      const delay = await this.#options.work(key);
      this.#errors.delete(key);
      return delay;
    } catch (error) {
      const errors = (this.#errors.get(key) ?? 0) + 1;
      this.#errors.set(key, errors);
      if (!this.#options.signal.aborted) this.#options.onError(key, error);
      return Math.max(backoffMs(errors, AFTER_ERRORS, key), waitAskedBy(error));
    }
  }
}
