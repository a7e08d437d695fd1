/** Why something failed, as it appears in a condition's `reason`. docs/operations.md gives the fix of each. */
export type FailureReason =
  // The source
  | "Unauthorized"
  | "NotFound"
  | "SourceUnavailable"
  | "SourceChanged"
  | "InvalidSource"
  | "UntrustedCertificate"
  | "DigestMismatch"
  | "SignatureRejected"
  | "InvalidVariable"
  // Its content
  | "UnreadableCatalog"
  | "InvalidCatalog"
  | "LimitExceeded"
  // The Job
  | "ImagePullFailed"
  | "Unschedulable"
  | "JobRefused"
  | "ApiUnavailable"
  | "MountFailed"
  | "OutOfMemory"
  | "DeadlineExceeded"
  | "JobFailed"
  | "UploadFailed"
  // The install
  | "InvalidConfiguration"
  | "StorageFull"
  | "ReplicationFailed"
  | "InternalError";

/** `withBackoff`: a retry can fix it. `onChange`: only a change to the spec, a referenced object or the source can. */
export type Retry = "withBackoff" | "onChange";

/** A failure as plain data, for a status or a Job's termination message. */
export interface FailureReport {
  reason: string;
  message: string;
  retry: Retry;
  /** Until when the source has asked to be left alone, as an ISO time. */
  notBefore?: string;
}

/** An expected failure. Its message says what happened and what to do, holds no secret, and is the same on a retry. */
export class Failure extends Error {
  readonly reason: FailureReason;
  readonly retry: Retry;
  readonly notBefore: string | undefined;

  constructor(reason: FailureReason, message: string, options: { retry: Retry; notBefore?: string; cause?: unknown }) {
    super(message, { cause: options.cause });
    this.name = "Failure";
    this.reason = reason;
    this.retry = options.retry;
    this.notBefore = options.notBefore;
  }
}

/** The source holds something that can never be read as a catalog, however often it is tried. */
export function invalidSource(message: string, cause?: unknown): Failure {
  return new Failure("InvalidSource", message, { retry: "onChange", cause });
}

/** In bytes. Only the last 4,096 of a termination message survive, and JSON adds escapes. */
const MAX_MESSAGE_BYTES = 2000;

export function reportOf(error: unknown): FailureReport {
  const { reason, message, retry, notBefore } = asFailure(error);
  return { reason, message: shorten(message), retry, notBefore };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export const STORAGE_FULL = {
  reason: "StorageFull",
  message: "the disk is full; free some space or use a larger volume",
  retry: "withBackoff",
} as const;

export function isDiskFull(error: unknown): boolean {
  return codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
}

/** For a `catch`, where work can go on without what a full disk refused. */
export function ignoringFullDisk(error: unknown): undefined {
  if (!isDiskFull(error)) throw error;
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (isDiskFull(error)) return new Failure(STORAGE_FULL.reason, STORAGE_FULL.message, STORAGE_FULL);
  return new Failure("InternalError", messageOf(error), { retry: "withBackoff" });
}

export function shorten(message: string): string {
  const bytes = Buffer.from(message);
  return bytes.length <= MAX_MESSAGE_BYTES ? bytes.toString() : `${bytes.toString("utf8", 0, MAX_MESSAGE_BYTES - 6)}…`;
}

/** Reads a report that another process of ours wrote. Undefined for any other text. */
export function parseReport(text: string | undefined): FailureReport | undefined {
  try {
    const { reason, message, retry, notBefore } = JSON.parse(text ?? "") as Partial<Record<string, unknown>>;
    const isReport = typeof reason === "string" && typeof message === "string";
    if (!isReport || (retry !== "withBackoff" && retry !== "onChange")) return undefined;
    const time = typeof notBefore === "string" ? new Date(notBefore).toISOString() : undefined;
    return { reason, message, retry, notBefore: time };
  } catch {
    return undefined;
  }
}
