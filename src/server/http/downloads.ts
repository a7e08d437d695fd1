import type { ServerResponse } from "node:http";
import { Socket } from "node:net";
import { Turns } from "../../runtime/turns.ts";
import { HttpError } from "./http-error.ts";
import { Pace, TICK_MS } from "./pace.ts";

export interface DownloadLimits {
  /** Each holds memory for as long as its reader stalls, and so many fit the default memory limit. */
  atOnce: number;
  /** A reader is slow once it is this far behind the pace. The kernel takes a megabyte or two at a time, then none. */
  graceMs: number;
  /** How long a long answer waits for a place. */
  waitMs: number;
}

const DOWNLOAD_LIMITS: DownloadLimits = { atOnce: 500, graceMs: 3000, waitMs: 10_000 };
const WAITERS_PER_PLACE = 2;

/** Bounds the answers under way. When there are too many, the slowest readers give way, and no other does. */
export class Downloads {
  readonly #limits: DownloadLimits;
  readonly #long = new Set<Pace>();
  readonly #short = new Set<Pace>();
  /** In the order of arrival, so that readers who were dropped and came back cannot keep another out. */
  readonly #waiters = new Set<() => void>();
  readonly #turns = new Turns();
  #ticker: NodeJS.Timeout | undefined;

  constructor(limits = DOWNLOAD_LIMITS) {
    this.#limits = limits;
  }

  get isFull(): boolean {
    return this.#long.size >= this.#limits.atOnce;
  }

  /** For reading that is done without a place, one at a time. */
  inTurn<T>(read: () => Promise<T>): Promise<T> {
    return this.#turns.take(read);
  }

  /** A short answer waits for nothing. It is watched until it has left, since a reader may stall on that too. */
  short(response: ServerResponse): Pace {
    const pace = new Pace(response);
    if (response.destroyed) return pace;
    this.#watch(this.#short, pace);
    response.once("close", () => this.#short.delete(pace));
    return pace;
  }

  /** Calls `send` once there is a place, unless the reader has left by then. */
  async long(response: ServerResponse, send: (pace: Pace) => Promise<void>): Promise<void> {
    const pace = new Pace(response);
    if (!this.isFull) this.#watch(this.#long, pace);
    else if (!(await this.#waitForPlace(pace))) return;
    try {
      await send(pace);
    } finally {
      this.#long.delete(pace);
      const [admitNext] = this.#waiters;
      admitNext?.();
    }
  }

  async #waitForPlace(pace: Pace): Promise<boolean> {
    const { atOnce, waitMs } = this.#limits;
    const refusal = (): Error => new HttpError(503, `${atOnce} downloads are under way, which is the limit; try again`);
    if (pace.response.destroyed) return false;
    if (this.#waiters.size >= atOnce * WAITERS_PER_PLACE) throw refusal();
    return new Promise((resolve, reject) => {
      const ending = (settle: () => void) => (): void => {
        clearTimeout(timer);
        this.#waiters.delete(admit);
        pace.response.off("close", leave);
        settle();
      };
      const admit = ending(() => {
        this.#watch(this.#long, pace);
        resolve(true);
      });
      const leave = ending(() => resolve(false));
      const timer = setTimeout(
        ending(() => reject(refusal())),
        waitMs,
      );
      this.#waiters.add(admit);
      pace.response.once("close", leave);
    });
  }

  #watch(paces: Set<Pace>, pace: Pace): void {
    paces.add(pace);
    this.#ticker ??= setInterval(() => this.#tick(), TICK_MS).unref();
  }

  #tick(): void {
    for (const pace of [...this.#long, ...this.#short]) pace.tick();
    this.#dropSlowest(this.#long, this.#limits.atOnce - this.#waiters.size);
    this.#dropSlowest(this.#short, this.#limits.atOnce);
    if (this.#long.size + this.#short.size > 0) return;
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }

  #dropSlowest(paces: Set<Pace>, room: number): void {
    const live = [...paces].filter(({ response }) => !response.destroyed);
    if (live.length <= room) return;
    const slow = live.filter(({ behindMs }) => behindMs >= this.#limits.graceMs).sort((a, b) => a.speed - b.speed);
    for (const { response } of slow.slice(0, live.length - room)) reset(response);
  }
}

/** After a plain close the kernel would keep megabytes for the reader. Node resets only the socket beneath TLS. */
function reset(response: ServerResponse): void {
  const { socket } = response;
  (socket && "_parent" in socket && socket._parent instanceof Socket ? socket._parent : socket)?.resetAndDestroy();
  response.destroy();
}
