import type { Catalog } from "../../api/catalog.ts";
import type { FailureReport } from "../../api/failure.ts";
import type { Revision } from "../../api/status.ts";
import { type BundleSource, type BundleState, stateOfFailure, type WantedBundle } from "../../bundle/inspect/ports.ts";
import type { Job } from "../../ports/jobs.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import { hashOf } from "../../runtime/hash.ts";
import { Turns } from "../../runtime/turns.ts";
import type { Pull } from "../../store/bundles/entries.ts";
import { bundleReferences, transportsOf, withPullSecrets } from "../../unpack/bundles/access.ts";
import type { InspectTask } from "../../unpack/job/task.ts";
import { jobName } from "../decide/jobs.ts";
import type { JobSlots } from "../job-slots.ts";
import type { Ports } from "../reconciler.ts";
import { afterRetryAfter, RETRIES } from "../schedule.ts";

/** A task must fit in one environment variable. The rest is left to the next Job. */
const BUNDLES_PER_JOB = 100;

export type Inspected = Pick<Revision, "digest" | "resolvedSource">;

/** How it has gone with one Catalog's Jobs. */
interface Tries {
  started?: InspectTask;
  /** The `key` of the last that ended. Another means that something has changed, such as a pull secret. */
  key?: string;
  failures: number;
  retryAt: number;
  /** Why the last ended with its work undone. */
  failure?: FailureReport;
  turns: Turns;
}

/** Has bundles pulled by Jobs, one at a time for each Catalog, and tries again what has failed. */
export class BundleJobs {
  readonly #ports: Ports;
  readonly #slots: JobSlots;
  readonly #signal: AbortSignal;
  readonly #tries = new Map<string, Tries>();

  constructor(ports: Ports, slots: JobSlots, signal: AbortSignal) {
    this.#ports = ports;
    this.#slots = slots;
    this.#signal = signal;
  }

  /** Its `prepare` does not wait: ask again when the Jobs or the bundles change, and at `retryAt`. */
  sourceFor(catalog: Catalog, revision: Inspected): BundleSource {
    const { uid } = catalog.metadata;
    let pulls = new Map<string, Pull>();
    return {
      prepare: async (wanted) => {
        const tries = this.#triesOf(uid);
        const found = await tries.turns.take(() => this.#advance(catalog, revision, wanted, tries));
        pulls = found.pulls;
        return new Map(wanted.map(({ key }) => [key, stateOf(pulls.get(key), found.trouble)]));
      },
      facts: async (key) => {
        const pull = pulls.get(key);
        const facts = pull && "digest" in pull ? await this.#ports.bundles.facts(uid, pull.digest) : undefined;
        if (!facts) throw new Error("a bundle has left the cache, and will be pulled again");
        return facts;
      },
    };
  }

  retryAt({ metadata }: Catalog): number | undefined {
    const { retryAt = 0 } = this.#tries.get(metadata.uid) ?? {};
    return retryAt > this.#ports.now() ? retryAt : undefined;
  }

  #triesOf(uid: string): Tries {
    const live = new Set(this.#ports.catalogs.list().map(({ metadata }) => metadata.uid));
    for (const known of this.#tries.keys()) if (!live.has(known)) this.#tries.delete(known);
    const tries = this.#tries.get(uid) ?? { failures: 0, retryAt: 0, turns: new Turns() };
    this.#tries.set(uid, tries);
    return tries;
  }

  async #advance(
    catalog: Catalog,
    revision: Inspected,
    wanted: WantedBundle[],
    tries: Tries,
  ): Promise<{ pulls: Map<string, Pull>; trouble?: FailureReport }> {
    const { jobs, bundles } = this.#ports;
    const { name, uid } = catalog.metadata;
    // Looked at before the cache, so that a Job which has ended has uploaded all that it ever will.
    const own = jobs.list().filter((job) => job.kind === "inspect" && job.catalog.uid === uid);
    const task = await this.#taskOf(catalog, revision);
    const started = own.find((job) => job.name === tries.started?.job);
    await this.#noteEnd(started, tries);
    const pulls = await bundles.pulls(uid, revision.digest, keysOf(wanted));

    const isChanged = tries.key !== task.key;
    const isDue = (failure: FailureReport | undefined): boolean =>
      !failure ||
      isChanged ||
      (failure.retry === "withBackoff" && this.#ports.now() >= afterRetryAfter(tries.retryAt, failure));
    const due = wanted.filter(({ key }) => {
      const pull = pulls.get(key);
      return pull ? "failure" in pull && isDue(pull.failure) : isDue(tries.failure);
    });
    const isUnderWay = started && tries.started && !(started.obstacle && started.key !== task.key);
    if (isUnderWay) return { pulls, trouble: started.obstacle ?? tries.failure };

    this.#signal.throwIfAborted();
    // One that has failed stays for its log.
    for (const job of own) if (due.length > 0 || !tries.failure) await jobs.remove(job);
    if (due.length > 0 && this.#slots.isFreeFor(name)) {
      const work = { ...task, bundles: due.slice(0, BUNDLES_PER_JOB) };
      tries.started = { ...work, job: jobName(name, hashOf(work, this.#ports.now())) };
      await jobs.start(tries.started);
    }
    return { pulls, trouble: tries.failure };
  }

  /** Such a Job has no result of its own. It is done when the cache has its word on each bundle. */
  async #noteEnd(job: Job | undefined, tries: Tries): Promise<void> {
    const { started } = tries;
    if (!started) return;
    const pulls = await this.#ports.bundles.pulls(started.catalog.uid, started.revision, keysOf(started.bundles));
    const told = [...pulls.values()].filter((pull) => pull.job === started.job || "digest" in pull);
    const isDone = told.length === started.bundles.length;
    if (!isDone && !job?.failure) return;
    const isClean = isDone && told.every((pull) => "digest" in pull);
    const failures = isClean ? 0 : tries.failures + 1;
    const retryAt = isClean ? 0 : this.#ports.now() + backoffMs(failures, RETRIES, started.catalog.uid);
    const failure = isDone ? undefined : job?.failure;
    Object.assign(tries, { started: undefined, key: started.key, failures, retryAt, failure });
  }

  async #taskOf({ metadata, spec }: Catalog, revision: Inspected): Promise<Omit<InspectTask, "job" | "bundles">> {
    const { references, jobs, bundleDirectory: directory } = this.#ports;
    const { resolvedSource } = revision;
    const secrets = [spec.publish.bundlePullSecret, spec.source.image?.pullSecret];
    const install = withPullSecrets(references.install(), secrets);
    const access = { directory, transports: transportsOf(resolvedSource) };
    const named = bundleReferences(access, install);
    const versions = await Promise.all(named.map((reference) => references.version(reference)));
    return {
      kind: "inspect",
      catalog: { name: metadata.name, uid: metadata.uid },
      key: hashOf(install, access, versions, jobs.template("job"), metadata.annotations),
      revision: revision.digest,
      access,
      install,
      runsIn: "job",
      references: named.filter((_, index) => versions[index]),
    };
  }
}

function keysOf(bundles: WantedBundle[]): string[] {
  return bundles.map(({ key }) => key);
}

function stateOf(pull: Pull | undefined, trouble: FailureReport | undefined): BundleState {
  if (pull) return "failure" in pull ? stateOfFailure(pull.failure) : { kind: "read" };
  return trouble ? { kind: "unreadable", why: trouble.message } : { kind: "pending" };
}
