export interface HostLimits {
  total: number;
  /** Below the total, so that a server which has stopped answering cannot hold up the others. */
  perHost: number;
}

/** Bounds how many sources are resolved at once. Callers go in order, as soon as their host has room. */
export class HostLimiter {
  readonly #limits: HostLimits;
  readonly #running: string[] = [];
  readonly #waiting = new Set<{ host: string; start: () => void }>();

  constructor(limits: HostLimits) {
    this.#limits = limits;
  }

  async take<T>(host: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    await this.#wait(host, signal);
    try {
      return await work();
    } finally {
      this.#running.splice(this.#running.indexOf(host), 1);
      this.#admit();
    }
  }

  #wait(host: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
      };
      const start = (): void => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const waiter = { host, start };
      signal.addEventListener("abort", leave, { once: true });
      this.#waiting.add(waiter);
      this.#admit();
    });
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (this.#running.length >= this.#limits.total) return;
      if (this.#running.filter((host) => host === waiter.host).length >= this.#limits.perHost) continue;
      this.#waiting.delete(waiter);
      this.#running.push(waiter.host);
      waiter.start();
    }
  }
}
