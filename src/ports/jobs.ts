import type { FailureReport } from "../api/failure.ts";
import type { Task } from "../unpack/job/task.ts";
import type { RevisionSummary } from "../api/status.ts";

/** What a Job's upload came to. */
export interface JobResult {
  revision: RevisionSummary;
  hints: string[];
}

export interface Job {
  /** A `Task`'s kind. Each kind is looked after by its own part of the controller, which leaves the others alone. */
  kind: string;
  name: string;
  catalog: { name: string; uid: string };
  key: string;
  result?: JobResult;
  /** When the result was noted, if another replica may have taken the upload. */
  uploadedAt?: number;
  /** Why it has ended with no result. */
  failure?: FailureReport;
  /** Why it cannot run for now, such as a pod that no node has room for. */
  obstacle?: FailureReport;
  /** Whether an autoscaler is adding a node for it. */
  awaitsNode?: boolean;
}

export interface Jobs {
  /** A hash of all that shapes a Job beside its task, such as the settings and the image. */
  template(runsIn: Task["runsIn"]): string;
  /** Every Job that is not being deleted. */
  list(): Job[];
  /** Once it resolves the Job is listed, with a failure if it was refused. Starting one twice is harmless. */
  start(task: Task): Promise<void>;
  remove(job: Job): Promise<void>;
  /** The Job that holds this token. A stranger's token is valid, but belongs to no live Job. */
  identify(token: string): Promise<Job | "stranger" | "invalid">;
  /** Records the result on the Job, which wakes the reconciler. */
  note(job: Job, result: JobResult): Promise<void>;
  onChange(listener: (catalogName: string) => void): void;
}
