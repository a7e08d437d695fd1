import { Failure, type FailureReport, parseReport, reportOf } from "../../api/failure.ts";
import type { Task, TaskPaths, UploadTarget } from "../../unpack/job/task.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { JobOrder } from "../ports.ts";

/** A Job's name must fit in a label, with room for the suffix of its pod's. */
const MAX_PREFIX_LENGTH = 40;
/** SIGABRT and SIGSEGV, which is how Node ends at its heap limit. */
const HEAP_EXIT_CODES = new Set([134, 139]);

export function jobNameOf(order: JobOrder, template: unknown): string {
  const prefix = order.catalog.name.replaceAll(".", "-").slice(0, MAX_PREFIX_LENGTH);
  return `${prefix}-${hashOf(order, template).slice(0, 12)}`;
}

export function taskOf(
  { catalog, source, filter, hints, install }: JobOrder,
  upload: UploadTarget,
  paths: TaskPaths,
): Task {
  return { catalog: catalog.name, source, filter, hints, install, upload, paths };
}

export interface Exit {
  code: number;
  /** What the Job wrote to its failure file. */
  message: string | undefined;
  outOfMemory: boolean;
}

export function failureOfExit({ code, message, outOfMemory }: Exit, moreMemory: string): FailureReport {
  const retry = "withBackoff";
  if (outOfMemory || HEAP_EXIT_CODES.has(code)) {
    return reportOf(new Failure("OutOfMemory", `the Job ran out of memory; ${moreMemory}`, { retry }));
  }
  return (
    parseReport(message) ??
    reportOf(new Failure("JobFailed", `the Job ended with exit code ${code}; its log may say why`, { retry }))
  );
}
