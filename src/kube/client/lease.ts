import { setMaxListeners } from "node:events";
import { pause, waitAskedBy } from "../../runtime/backoff.ts";
import { messageOf } from "../../api/failure.ts";
import { ignoring } from "./api.ts";
import { type Cluster, NAME } from "./cluster.ts";

const DURATION_SECONDS = 15;
/** Shorter than the duration, so that a leader has stopped before another may start. */
const GIVE_UP_MS = 10_000;
const TRY_EVERY_MS = 2000;
const CALL_TIMEOUT_MS = 4000;

interface LeaseObject {
  metadata: { name: string; resourceVersion?: string };
  spec?: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string; acquireTime?: string };
}

/** Elects one replica. It compares no clocks of different machines: a lease expires when it has not changed for long. */
export class Lease {
  readonly #cluster: Cluster;
  readonly #identity: string;
  readonly #path: string;
  #seen: { lease: LeaseObject; at: number } | undefined;
  #term: { controller: AbortController; deadline?: NodeJS.Timeout } | undefined;

  constructor(cluster: Cluster, identity: string) {
    this.#cluster = cluster;
    this.#identity = identity;
    this.#path = cluster.path("leases", "/apis/coordination.k8s.io/v1");
  }

  /** Calls `lead` for each term, with a signal that aborts when it ends. Releases the lease when `stop` aborts. */
  async campaign(lead: (term: AbortSignal) => void, stop: AbortSignal): Promise<void> {
    const { log } = this.#cluster;
    stop.addEventListener("abort", () => this.#resign("shutting down"));
    while (!stop.aborted) {
      const asked = performance.now();
      try {
        if (!(await this.#claim())) this.#resign("another replica holds the lease");
        else if (!stop.aborted) this.#hold(asked, lead);
      } catch (error) {
        log.warn(`cannot renew or take the lease: ${messageOf(error)}`);
        await pause(Math.max(waitAskedBy(error) - TRY_EVERY_MS, 0), stop);
      }
      await pause(TRY_EVERY_MS, stop);
    }
    await this.#release().catch((error: unknown) => log.warn(`cannot release the lease: ${messageOf(error)}`));
  }

  #hold(since: number, lead: (term: AbortSignal) => void): void {
    const isNew = !this.#term;
    const term = (this.#term ??= { controller: new AbortController() });
    clearTimeout(term.deadline);
    const left = since + GIVE_UP_MS - performance.now();
    term.deadline = setTimeout(() => this.#resign("the lease could not be renewed"), left);
    if (!isNew) return;
    this.#cluster.log.info("leading");
    setMaxListeners(0, term.controller.signal);
    lead(term.controller.signal);
  }

  #resign(why: string): void {
    if (!this.#term) return;
    this.#cluster.log.info(`no longer leading: ${why}`);
    clearTimeout(this.#term.deadline);
    this.#term.controller.abort();
    this.#term = undefined;
  }

  async #claim(): Promise<boolean> {
    const { api } = this.#cluster;
    const lease = await api.get<LeaseObject>(`${this.#path}/${NAME}`, timeout()).catch(ignoring("NotFound"));
    if (lease && !this.#mayTake(lease)) return false;
    // The API server insists on six digits of a second.
    const now = new Date().toISOString().replace("Z", "000Z");
    const acquireTime = lease?.spec?.holderIdentity === this.#identity ? lease.spec.acquireTime : now;
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: DURATION_SECONDS,
      acquireTime,
      renewTime: now,
    };
    const write = lease
      ? api.replace<LeaseObject>(`${this.#path}/${NAME}`, { ...lease, spec }, timeout())
      : api.create<LeaseObject>(this.#path, { metadata: { name: NAME }, spec });
    const written = await write.catch(ignoring(lease ? "Conflict" : "AlreadyExists"));
    if (written) this.#seen = { lease: written, at: performance.now() };
    return written !== undefined;
  }

  #mayTake(lease: LeaseObject): boolean {
    if (this.#seen?.lease.metadata.resourceVersion !== lease.metadata.resourceVersion || !this.#seen) {
      this.#seen = { lease, at: performance.now() };
    }
    const { holderIdentity, leaseDurationSeconds = DURATION_SECONDS } = lease.spec ?? {};
    const expired = performance.now() - this.#seen.at > leaseDurationSeconds * 1000;
    return !holderIdentity || holderIdentity === this.#identity || expired;
  }

  async #release(): Promise<void> {
    const lease = this.#seen?.lease;
    if (lease?.spec?.holderIdentity !== this.#identity) return;
    await this.#cluster.api.replace(`${this.#path}/${NAME}`, { ...lease, spec: {} }, timeout());
  }
}

function timeout(): AbortSignal {
  return AbortSignal.timeout(CALL_TIMEOUT_MS);
}
