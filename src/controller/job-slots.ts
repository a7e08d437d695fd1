import type { Jobs } from "../ports/jobs.ts";

/** Caps the Jobs that run at once. Catalogs get a slot in the order in which they asked. */
export class JobSlots {
  readonly #jobs: Jobs;
  readonly #limit: number;
  /** Catalogs that were given a slot, whose Job may not be listed yet. */
  readonly #granted = new Set<string>();
  readonly #waiting = new Set<string>();

  constructor(jobs: Jobs, limit: number) {
    this.#jobs = jobs;
    this.#limit = limit;
  }

  /** A Catalog that has a running Job keeps its slot for the Job that replaces it. */
  isFreeFor(name: string): boolean {
    const busy = this.#busy();
    return busy.has(name) || [...this.#waiting, name].indexOf(name) < this.#limit - busy.size;
  }

  /** Takes a slot, or else a place in the queue. */
  take(name: string): boolean {
    this.#waiting.add(name);
    if (!this.isFreeFor(name)) return false;
    this.#waiting.delete(name);
    this.#granted.add(name);
    return true;
  }

  /** Ends a grant: the Job is listed by now, or was never started. */
  release(name: string): void {
    this.#granted.delete(name);
  }

  leaveQueue(name: string): void {
    this.#waiting.delete(name);
  }

  /** The waiting Catalogs that there is room for. */
  next(): string[] {
    return this.#waiting.size === 0 ? [] : [...this.#waiting].slice(0, Math.max(this.#limit - this.#busy().size, 0));
  }

  #busy(): Set<string> {
    const running = this.#jobs.list().filter((job) => !job.result && !job.failure);
    return new Set([...running.map((job) => job.catalog.name), ...this.#granted]);
  }
}
