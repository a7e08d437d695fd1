import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { messageOf } from "../api/failure.ts";
import type { Sources } from "../unpack/dispatch.ts";
import type { Address } from "./decide/addresses.ts";
import { JobSlots } from "./jobs/slots.ts";
import { ControllerMetrics } from "./metrics.ts";
import type { Catalogs, Jobs, References, Revisions } from "./ports.ts";
import { Publisher } from "./publisher.ts";
import { type Reconciler, reconcile } from "./reconcile.ts";
import { Resolver } from "./resolve/resolver.ts";
import { WorkQueue } from "./work-queue.ts";

export interface ControllerOptions {
  catalogs: Catalogs;
  references: References;
  jobs: Jobs;
  revisions: Revisions;
  sources: Sources;
  address(): Address;
  offerOf?: Reconciler["offerOf"];
  maxJobs: number;
  /** For the unpackers, when they resolve. */
  env: NodeJS.ProcessEnv;
  scratch: string;
  metrics: Registry;
  now(): number;
  log: Logger;
}

/** Turns every change that the ports report into a turn of the reconciler, while this replica leads. */
export class Controller {
  readonly #options: ControllerOptions;
  readonly #metrics: ControllerMetrics;
  #queue: WorkQueue | undefined;

  constructor(options: ControllerOptions) {
    const { catalogs, references, jobs, revisions } = options;
    this.#options = options;
    this.#metrics = new ControllerMetrics(options.metrics, catalogs, () => options.now());
    catalogs.onChange((name) => {
      if (!catalogs.get(name)) this.#metrics.forget(name);
      this.#queue?.add(name);
    });
    jobs.onChange((name) => this.#queue?.add(name));
    references.onChange(() => this.reconcileAll());
    revisions.onChange((uid) => {
      const owner = catalogs.list().find(({ metadata }) => metadata.uid === uid);
      if (owner) this.#queue?.add(owner.metadata.name);
    });
  }

  /** Reconciles until the signal aborts. Call it only once the ports have their first lists. */
  lead(signal: AbortSignal): void {
    const { jobs, revisions, maxJobs, log } = this.#options;
    const slots = new JobSlots(jobs, maxJobs);
    const reconciler: Reconciler = {
      ...this.#options,
      resolver: this.#resolver(signal),
      publisher: new Publisher(revisions),
      slots,
      onWritten: (name, before, after) => this.#metrics.written(name, before, after),
      signal,
    };
    const queue = new WorkQueue({
      async work(name) {
        try {
          return await reconcile(name, reconciler);
        } catch (error) {
          // It must not keep its place while its turn cannot be taken.
          slots.leaveQueue(name);
          throw error;
        } finally {
          for (const waiting of slots.next()) queue.add(waiting);
        }
      },
      onError: (name, error) => log.error({ catalog: name }, `cannot reconcile, will try again: ${messageOf(error)}`),
      signal,
    });
    this.#queue = queue;
    this.#metrics.term = { since: this.#options.now(), queueDepth: () => queue.depth };
    signal.addEventListener("abort", () => {
      this.#queue = undefined;
      this.#metrics.term = undefined;
    });
    this.reconcileAll();
    for (const job of jobs.list()) queue.add(job.catalog.name);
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
