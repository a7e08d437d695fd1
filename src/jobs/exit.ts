import { Failure, type FailureReport, parseReport, reportOf, STORAGE_FULL } from "../api/failure.ts";
import { DISK_FULL_EXIT_CODE } from "../unpack/job/task.ts";

/** SIGABRT and SIGSEGV, which is how Node ends at its heap limit. */
const HEAP_EXIT_CODES = new Set([134, 139]);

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
  if (code === DISK_FULL_EXIT_CODE) return STORAGE_FULL;
  return (
    parseReport(message) ??
    reportOf(new Failure("JobFailed", `the Job ended with exit code ${code}; its log may say why`, { retry }))
  );
}
