import type { Catalog } from "../api/catalog.ts";
import type { Attempt } from "../api/status.ts";
import type { Sources } from "../unpack/dispatch.ts";
import { type AttemptFacts, isUnfinished } from "./decide/attempt.ts";
import type { Progress } from "./decide/conditions.ts";
import type { JobSlots } from "./jobs/slots.ts";
import type { Job, JobOrder, Jobs, References, Revisions } from "./ports.ts";
import { idOf } from "./publisher.ts";

/** About as long as a replica takes to come back with its volume. */
const UPLOAD_GRACE_MS = 30_000;
const LOOK_FOR_UPLOAD_MS = 1000;

type Purpose = JobOrder["purpose"];

export interface JobParts {
  jobs: Jobs;
  references: References;
  revisions: Revisions;
  sources: Sources;
  slots: JobSlots;
}

/** One Catalog's Jobs during one turn: what they have come to, and which must be started. */
export class CatalogJobs {
  readonly toStart: JobOrder[] = [];
  /** Set when something is awaited that no event will announce. */
  dueAt: number | undefined;
  readonly #catalog: Catalog;
  readonly #parts: JobParts;

  constructor(catalog: Catalog, parts: JobParts) {
    this.#catalog = catalog;
    this.#parts = parts;
  }

  async observe(purpose: Purpose, attempt: Attempt | undefined, now: number): Promise<Omit<AttemptFacts, "retryBy">> {
    const job = isUnfinished(attempt) ? this.#find(attempt) : undefined;
    return { job: job && (await this.#confirmed(job, now)), nameOf: (next) => this.#nameOf(purpose, next), now };
  }

  /** Asks for the attempt's Job to be started, if it has none and there is room. */
  pursue(purpose: Purpose, attempt: Attempt | undefined): Progress {
    if (!isUnfinished(attempt)) return "running";
    const job = this.#find(attempt);
    if (job) return job.obstacle ?? "running";
    // While the source is looked at again, the status may name a Job that is no longer the one to start.
    if (this.#nameOf(purpose, attempt) !== attempt.job) return "running";
    if (!this.#parts.slots.take(this.#catalog.metadata.name)) return "queued";
    this.toStart.push(this.#order(purpose, attempt));
    return "running";
  }

  /** A result counts only once this replica has what was uploaded. */
  async #confirmed(job: Job, now: number): Promise<Job> {
    const { result, key, uploadedAt = 0 } = job;
    if (!result) return job;
    if (await this.#parts.revisions.obtain(idOf(this.#catalog, { digest: result.revision.digest, key }))) return job;
    if (now < uploadedAt + UPLOAD_GRACE_MS) {
      this.dueAt = now + LOOK_FOR_UPLOAD_MS;
      return { ...job, result: undefined };
    }
    const message = "the replica that took the upload no longer has it; unpacking again";
    return { ...job, result: undefined, failure: { reason: "UploadFailed", message, retry: "withBackoff" } };
  }

  #find(attempt: Attempt): Job | undefined {
    return this.#parts.jobs.list().find(({ name }) => name === attempt.job);
  }

  #nameOf(purpose: Purpose, attempt: Attempt): string {
    return this.#parts.jobs.nameOf(this.#order(purpose, attempt));
  }

  #order(purpose: Purpose, { key, number, resolvedSource: source, filter, hints = [] }: Attempt): JobOrder {
    const { references, sources } = this.#parts;
    const { name, uid } = this.#catalog.metadata;
    const install = references.install();
    const versioned = sources
      .references(source, install)
      .map((item) => ({ ...item, version: references.version(item) }));
    const runsIn = sources.runsIn(source);
    return {
      catalog: { name, uid },
      purpose,
      key,
      number,
      source,
      filter,
      hints,
      install,
      runsIn,
      references: versioned,
    };
  }
}
