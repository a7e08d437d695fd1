import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { retryAfterMs } from "../../http/retry.ts";

const LONGEST_RETRY_AFTER_MS = 300_000;

/** Those reasons of a Kubernetes Status that callers tell apart. Two of them share the code 409. */
export type Reason = "NotFound" | "AlreadyExists" | "Conflict" | "Forbidden";

/** For an answer with no Status, such as that for a resource whose CRD is missing. */
const REASONS: Record<number, Reason> = { 403: "Forbidden", 404: "NotFound", 409: "Conflict" };

export class ApiError extends Error {
  readonly status: number;
  readonly reason: string | undefined;
  /** How long the server asks to be left alone. */
  readonly retryAfterMs: number;

  constructor(status: number, message: string, details: { reason?: string; retryAfterMs?: number } = {}) {
    super(message);
    this.status = status;
    this.reason = details.reason || REASONS[status];
    this.retryAfterMs = Math.min(details.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
  }

  /** Whether it says nothing about the request, which may well pass later. */
  get isTransient(): boolean {
    return this.status === 429 || this.status === 401 || this.status >= 500;
  }
}

/** For a `catch`: takes these reasons as an answer, and lets any other error through. */
export function ignoring(...reasons: Reason[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && reasons.some((reason) => reason === error.reason)) return undefined;
    throw error;
  };
}

export async function errorOf(response: IncomingMessage): Promise<ApiError | undefined> {
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return undefined;
  const body = await text(response);
  const isStatus = response.headers["content-type"]?.startsWith("application/json") && body.startsWith("{");
  const { message, reason } = isStatus ? (JSON.parse(body) as { message?: string; reason?: string }) : {};
  return new ApiError(status, message ?? `the API server answered ${status} ${response.statusMessage}`, {
    reason,
    retryAfterMs: retryAfterMs(response.headers["retry-after"]),
  });
}
