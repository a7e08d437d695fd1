import type { ServerResponse } from "node:http";

const PACE_BYTES_PER_MS = 2 ** 20 / 1000;
export const TICK_MS = 100;

/** How one reader keeps up. Only the time that a write waits for the reader counts against it. */
export class Pace {
  readonly response: ServerResponse;
  /** Both since the reader last kept the pace, so what the kernel took at the start earns it nothing. */
  #waitedMs = 0;
  #bytes = 0;
  #write: "none" | "new" | "waiting" = "none";

  constructor(response: ServerResponse) {
    this.response = response;
  }

  get behindMs(): number {
    return this.#waitedMs - this.#bytes / PACE_BYTES_PER_MS;
  }

  /** Of two that have taken nothing, the one that has stalled for longer is the slower. */
  get speed(): number {
    return (this.#bytes + 1) / this.#waitedMs;
  }

  writing(): void {
    this.#write = "new";
  }

  written(bytes: number): void {
    this.#write = "none";
    this.#bytes += bytes;
    if (this.behindMs <= 0) this.#waitedMs = this.#bytes = 0;
  }

  /** Time is counted in whole ticks and not by the clock, so that a busy server does not blame its readers. */
  tick(): void {
    if (this.#write === "waiting") this.#waitedMs += TICK_MS;
    else if (this.#write === "new") this.#write = "waiting";
  }
}
