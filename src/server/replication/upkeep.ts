import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Jobs } from "../../ports/jobs.ts";
import type { Peers } from "../../ports/peers.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import { nameOf, type RevisionId } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import type { Copies } from "./copies.ts";
import { namedImages, namedRevisions } from "./named-revisions.ts";

const RETRIES = { firstMs: 1000, longestMs: 60_000 };
const MAX_SWEEP_PERIOD_MS = 5000;
const CHECK_PERIOD_MS = 30_000;

interface Parts {
  store: Store;
  copies: Copies;
  catalogs: Catalogs;
  jobs: Jobs;
  peers?: Peers;
  mirroredRefs?: (catalog: Catalog) => string[] | undefined;
  sweepGraceMs: number;
  scrubMs: number;
  log: Logger;
}

/** What each replica does for its own store, leader or not: fetch, rebuild, sweep and look for damage. */
export class Upkeep {
  readonly #parts: Parts;
  readonly #stopping = new AbortController();
  readonly #retries = new Map<string, { at: number; failures: number }>();
  readonly #loops: Promise<void>[];
  /** Undefined when a status or a Job has changed since it was worked out. */
  #named: Map<string, RevisionId> | undefined;
  #fetching: Promise<void> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    const changed = (): void => {
      this.#named = undefined;
      void this.#fetchMissing();
    };
    parts.catalogs.onChange(changed);
    parts.jobs.onChange(changed);
    parts.store.onChange(changed);
    this.#loops = [
      this.#every(RETRIES.firstMs, () => this.#fetchMissing()),
      this.#every(RETRIES.firstMs / 4, () => this.#rebuild()),
      this.#every(Math.min(parts.sweepGraceMs / 2, MAX_SWEEP_PERIOD_MS), () => this.#sweep()),
      this.#every(Math.min(parts.scrubMs, CHECK_PERIOD_MS), () => this.#scrub()),
    ];
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([...this.#loops, this.#fetching]);
  }

  async #every(periodMs: number, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#stopping;
    while (await sleep(periodMs, true, { signal, ref: false }).catch(() => false)) {
      await work().catch((error: unknown) => this.#report(error));
    }
  }

  #report(error: unknown): void {
    this.#parts.log.error({ cause: messageOf(error) }, "the store's upkeep failed, and will be tried again");
  }

  #names(): Map<string, RevisionId> {
    this.#named ??= namedRevisions(this.#parts.catalogs.list(), this.#parts.jobs.list());
    return this.#named;
  }

  async #fetchMissing(): Promise<void> {
    this.#fetching ??= this.#fetchInOrder()
      .catch((error: unknown) => this.#report(error))
      .finally(() => (this.#fetching = undefined));
    await this.#fetching;
  }

  async #fetchInOrder(): Promise<void> {
    for (let next = this.#nextMissing(); next; next = this.#nextMissing()) {
      const { name, id, image } = next;
      const failures = (this.#retries.get(name)?.failures ?? 0) + 1;
      if ((await this.#parts.copies.fetch(id, image)) === "stored") this.#retries.delete(name);
      else this.#retries.set(name, { at: performance.now() + backoffMs(failures, RETRIES), failures });
    }
  }

  /** Chosen anew after each download, so that a newly served revision goes before the rest of a long history. */
  #nextMissing(): { name: string; id: RevisionId; image?: string } | undefined {
    const { store, copies, catalogs, peers } = this.#parts;
    if (this.#stopping.signal.aborted || !peers?.list().length) return undefined;
    const now = performance.now();
    const images = namedImages(catalogs.list());
    const missing = [...this.#names()]
      // Any copy is better than none.
      .map(([name, id]) => ({ name, id, image: store.has(id) ? images.get(name) : undefined }))
      .filter(({ id, image }) => !copies.holds(id, image));
    const untried = missing.find(({ name }) => !this.#retries.has(name));
    return untried ?? missing.find(({ name }) => (this.#retries.get(name)?.at ?? 0) <= now);
  }

  /** The most needed first. */
  async #rebuild(): Promise<void> {
    const { store } = this.#parts;
    for (const id of this.#names().values()) {
      if (this.#stopping.signal.aborted) return;
      if (store.has(id) && !store.peek(id)?.isWhole) await store.rebuild(id);
      // The last process may have ended before it had measured the image.
      if (store.has(id) && !store.peek(id)?.image()) await store.image(id);
    }
  }

  async #sweep(): Promise<void> {
    const { store, catalogs, jobs, sweepGraceMs } = this.#parts;
    if (!catalogs.synced()) return;
    this.#named = undefined;
    for (const name of this.#retries.keys()) if (!this.#names().has(name)) this.#retries.delete(name);
    const mirrored = new Set<string>();
    for (const id of store.list()) {
      if (!this.#names().has(nameOf(id)) && (await this.#isMirrored(id))) mirrored.add(nameOf(id));
    }
    const isWanted = (id: RevisionId): boolean =>
      this.#names().has(nameOf(id)) || mirrored.has(nameOf(id)) || !!catalogs.mayNameMore?.(id.catalogUid);
    const isRunning = (job: string): boolean =>
      jobs.list().some(({ name, result, failure }) => name === job && !result && !failure);
    await store.sweep(isWanted, sweepGraceMs, isRunning);
    const uids = new Set(catalogs.list().map(({ metadata }) => metadata.uid));
    await store.discardOrphans((uid) => uids.has(uid) || !!catalogs.mayNameMore?.(uid));
  }

  async #isMirrored(id: RevisionId): Promise<boolean> {
    const { catalogs, store, mirroredRefs } = this.#parts;
    const catalog = catalogs.list().find(({ metadata }) => metadata.uid === id.catalogUid);
    if (!catalog?.spec.olm || !mirroredRefs) return false;
    // A damaged revision is kept too, since its chunks may come back.
    const image = (store.peek(id)?.image() ?? (await store.image(id)))?.manifest.digest;
    return mirroredRefs(catalog)?.some((ref) => ref.endsWith(`@${image}`)) ?? true;
  }

  async #scrub(): Promise<void> {
    const { store, scrubMs } = this.#parts;
    for (const id of store.list()) {
      if (this.#stopping.signal.aborted) return;
      await store.open(id, performance.now() - scrubMs).catch((error: unknown) => this.#report(error));
    }
  }
}
