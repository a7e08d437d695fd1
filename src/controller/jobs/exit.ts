import { Failure, type FailureReport, parseReport, reportOf } from "../../api/failure.ts";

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
  return (
    parseReport(message) ??
    reportOf(new Failure("JobFailed", `the Job ended with exit code ${code}; its log may say why`, { retry }))
  );
}
