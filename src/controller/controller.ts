import { LRUCache } from "lru-cache";
import type { Registry } from "prom-client";
import { messageOf } from "../api/failure.ts";
import type { Move } from "../guard/move.ts";
import type { Impact } from "../plan/impact.ts";
import { Accountant } from "./guard/accountant.ts";
import { Assessor } from "./guard/assessor.ts";
import { BundleJobs } from "./guard/bundle-jobs.ts";
import { Follower } from "./guard/follower.ts";
import { recordBundles } from "./guard/recorder.ts";
import { Publications } from "./guard/publications.ts";
import { JobSlots } from "./job-slots.ts";
import { ControllerMetrics } from "./metrics.ts";
import { reconcile } from "./reconcile.ts";
import type { Ports, Reconciler } from "./reconciler.ts";
import { Resolver } from "./resolve/resolver.ts";
import { Transfers } from "./transfers.ts";
import { WorkQueue } from "../runtime/work-queue.ts";

const COMPARISONS_KEPT = 1000;

export interface ControllerOptions extends Ports {
  maxJobs: number;
  /** For the unpackers, when they resolve. */
  env: NodeJS.ProcessEnv;
  scratch: string;
  metrics: Registry;
}

/** Queues a reconcile for every change that the ports report, while this replica leads. */
export class Controller {
  readonly #options: ControllerOptions;
  readonly #metrics: ControllerMetrics;
  #queue: WorkQueue | undefined;
  #accountant: Accountant | undefined;
  #assessor: Assessor | undefined;

  constructor(options: ControllerOptions) {
    const { catalogs, references, jobs, revisions } = options;
    this.#options = options;
    this.#metrics = new ControllerMetrics(options.metrics, catalogs, () => options.now());
    catalogs.onChange((name) => {
      if (!catalogs.get(name)) this.#metrics.forget(name);
      this.#accountant?.catalogChanged(name);
      this.#queue?.add(name);
    });
    jobs.onChange((name) => {
      this.#queue?.add(name);
      this.#assessor?.wake(name);
    });
    references.onChange(() => {
      this.reconcileAll();
      for (const { metadata } of catalogs.list()) this.#assessor?.wake(metadata.name);
    });
    options.installation?.onChange(() => this.#accountant?.changed());
    const named = (uid: string): string[] =>
      catalogs.list().flatMap(({ metadata }) => (metadata.uid === uid ? metadata.name : []));
    revisions.onChange((uid) => named(uid).forEach((name) => this.#queue?.add(name)));
    options.bundles.onChange((uid) => named(uid).forEach((name) => this.#assessor?.wake(name)));
  }

  /** Of any move of a Catalog, for a page. Undefined where it does not reach OLM. */
  async impactOf(name: string, move: Move): Promise<Impact | undefined> {
    return this.#assessor?.impactOf(name, move);
  }

  /** Reconciles until the signal aborts. Call it only once the ports have their first lists. */
  lead(signal: AbortSignal): void {
    const { jobs, maxJobs, log } = this.#options;
    const slots = new JobSlots(jobs, maxJobs);
    const requeue = (name: string): void => queue.add(name);
    const accountant = new Accountant(this.#options);
    recordBundles(this.#options, accountant, signal);
    const reconciler: Reconciler = {
      ...this.#options,
      resolver: this.#resolver(signal),
      comparisons: new LRUCache({ max: COMPARISONS_KEPT }),
      assessor: new Assessor(this.#options, {
        accountant,
        bundleJobs: new BundleJobs(this.#options, slots, signal),
        requeue,
        signal,
      }),
      follower: new Follower(this.#options, accountant, requeue, signal),
      publications: new Publications(this.#options),
      transfers: new Transfers(this.#options.revisions, requeue),
      requeue,
      slots,
      onWritten: (name, before, after) => this.#metrics.written(name, before, after),
      signal,
    };
    const queue = new WorkQueue({
      async work(name) {
        try {
          return await reconcile(name, reconciler);
        } catch (error) {
          // It must not keep its place while it cannot be reconciled.
          slots.leaveQueue(name);
          throw error;
        } finally {
          slots.release(name);
          for (const waiting of slots.next()) queue.add(waiting);
        }
      },
      onError: (name, error) => log.error({ catalog: name }, `cannot reconcile, will try again: ${messageOf(error)}`),
      signal,
    });
    this.#queue = queue;
    this.#accountant = accountant;
    this.#assessor = reconciler.assessor;
    accountant.changed();
    this.#metrics.term = { since: this.#options.now(), queueDepth: () => queue.depth };
    signal.addEventListener("abort", () => {
      this.#queue = undefined;
      this.#accountant = undefined;
      this.#assessor = undefined;
      this.#metrics.term = undefined;
    });
    this.reconcileAll();
    for (const job of jobs.list()) queue.add(job.catalog.name);
  }

  reconcile(name: string): void {
    this.#queue?.add(name);
  }

  reconcileAll(): void {
    for (const { metadata } of this.#options.catalogs.list()) this.#queue?.add(metadata.name);
  }

  #resolver(term: AbortSignal): Resolver {
    const { sources, references, env, scratch, log } = this.#options;
    return new Resolver({
      resolve: async (name, source, previous, signal) =>
        sources.resolve(source, previous, {
          install: references.install(),
          read: (reference) => references.read(reference),
          env,
          scratch,
          log: log.child({ catalog: name }),
          signal,
        }),
      onResolved: (name, resolved) => {
        this.#metrics.resolved(name, resolved);
        this.#queue?.add(name);
      },
      now: () => this.#options.now(),
      signal: term,
    });
  }
}
