import { recipeOf } from "../../api/recipe.ts";
import type { Attempt, CatalogStatus } from "../../api/status.ts";
import { isUnfinished } from "../../api/status.ts";
import type { Job } from "../../ports/jobs.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { Task } from "../../unpack/job/task.ts";
import { isCredential, type ObjectReference, referenceKey } from "../../unpack/unpacker.ts";
import { type AttemptFacts } from "./attempt.ts";
import type { JobState } from "./conditions.ts";
import { isAtHand, type Observed } from "./observed.ts";

/** About as long as a replica takes to come back with its volume. */
const UPLOAD_GRACE_MS = 30_000;
const UPLOAD_CHECK_MS = 1000;
/** A Job's name must fit in a label, with room for the suffix of its pod's. */
const MAX_PREFIX_LENGTH = 40;

/** The two fields of a status that may name a Job. */
type Field = "attempt" | "restore";

export function attemptFacts(field: Field, observed: Observed): Omit<AttemptFacts, "retryBy"> {
  const job = jobOf(observed.catalog.status[field], observed);
  const nameOf = (attempt: Attempt): string => taskOf(field, attempt, observed).job;
  const credentialsOf = (attempt: Attempt): string => {
    const credentials = referencesOf(attempt, observed).filter((it) => isCredential(it, observed.install));
    return hashOf(versionsOf(credentials, observed));
  };
  return { job: job && confirmed(job, observed), nameOf, credentialsOf, now: observed.now };
}

/** Where an attempt's Job stands, and its task if it should be started now. */
export function jobStateOf(field: Field, status: CatalogStatus, observed: Observed): { state: JobState; task?: Task } {
  const attempt = status[field];
  if (!isUnfinished(attempt)) return { state: "running" };
  const job = jobOf(attempt, observed);
  if (job) return { state: job.obstacle ?? (job.awaitsNode ? "awaitingNode" : "running") };
  const task = taskOf(field, attempt, observed);
  // While the source is resolved again, the status may name a Job that is no longer the one to start.
  if (task.job !== attempt.job) return { state: "running" };
  return observed.hasSlot ? { state: "running", task } : { state: "queued" };
}

/** No event tells that the replica which took an upload is back. */
export function uploadCheckAt(observed: Observed): number | undefined {
  const { attempt, restore } = observed.catalog.status;
  const isAwaited = (job: Job | undefined): unknown => job?.result && !confirmed(job, observed).result;
  return isAwaited(jobOf(attempt, observed)) || isAwaited(jobOf(restore, observed))
    ? observed.now + UPLOAD_CHECK_MS
    : undefined;
}

export function jobOf(attempt: Attempt | undefined, { jobs }: Pick<Observed, "jobs">): Job | undefined {
  return isUnfinished(attempt) ? jobs.find(({ name }) => name === attempt.job) : undefined;
}

/** A result counts only once this replica has what was uploaded. */
function confirmed(job: Job, observed: Observed): Job {
  const { result, key, uploadedAt = 0 } = job;
  if (!result || isAtHand({ digest: result.revision.digest, key }, observed)) return job;
  if (observed.now < uploadedAt + UPLOAD_GRACE_MS) return { ...job, result: undefined };
  const message = "the replica that took the upload no longer has it; unpacking again";
  return { ...job, result: undefined, failure: { reason: "UploadFailed", message, retry: "withBackoff" } };
}

/** The Job's name hashes all that it depends on but credentials, so fixing the cause of a failure gives a new Job. */
function taskOf(field: Field, attempt: Attempt, observed: Observed): Task {
  const { sources, install, templates } = observed;
  const { name, uid } = observed.catalog.metadata;
  const runsIn = sources.runsIn(attempt.resolvedSource);
  const references = referencesOf(attempt, observed);
  const work = { catalog: { name, uid }, recipe: recipeOf(attempt), hints: attempt.hints ?? [], runsIn };
  const shaping = versionsOf(
    references.filter((it) => !isCredential(it, install)),
    observed,
  );
  const hash = hashOf(work, { ...install, pullSecrets: [] }, field, attempt.number, shaping, templates[runsIn]);
  return { kind: "unpack", ...work, key: attempt.key, install, references, job: jobName(name, hash) };
}

export function jobName(catalog: string, hash: string): string {
  return `${catalog.replaceAll(".", "-").slice(0, MAX_PREFIX_LENGTH)}-${hash.slice(0, 12)}`;
}

/** Those that exist. */
function referencesOf({ resolvedSource }: Attempt, { sources, install, versions }: Observed): ObjectReference[] {
  return sources.references(resolvedSource, install).filter((reference) => versions.get(referenceKey(reference)));
}

function versionsOf(references: ObjectReference[], { versions }: Observed): unknown {
  return references.map(referenceKey).map((key) => [key, versions.get(key)]);
}
