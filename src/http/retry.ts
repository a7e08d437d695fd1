import * as z from "zod";
import { printable } from "../runtime/printable.ts";
import { parseJson } from "./body.ts";
import { Failure } from "../api/failure.ts";
import { backoffMs, pause } from "../runtime/backoff.ts";
import { wasCut } from "./network-failure.ts";
import type { Reply, Request, Transport } from "./transport.ts";

export const RETRIES = { firstMs: 400, longestMs: 1000, most: 2 };
/** A longer Retry-After is not waited for: the request fails, and so do later ones until the time is up. */
const MAX_WAIT_MS = 30_000;
const MAX_QUIET_MS = 3_600_000;
const MAX_COMPLAINT_CHARACTERS = 300;
const registryErrors = z.object({ errors: z.array(z.object({ code: z.string(), message: z.string().nullish() })) });
const PASSING = new Set([408, 429, 500, 502, 503, 504]);

/** Retries after a transient fault, and sends nothing until a server's Retry-After has passed. */
export class RetryingTransport {
  readonly #transport: Transport;
  #lastFailure: Failure | undefined;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async send(request: Request): Promise<Reply> {
    if (this.#lastFailure?.notBefore && Date.now() < Date.parse(this.#lastFailure.notBefore)) throw this.#lastFailure;
    for (let failures = 1; ; failures++) {
      const isLast = failures > RETRIES.most;
      const reply = await this.#transport.send(request).catch((error: unknown) => {
        if (isLast || !wasCut(error)) throw error;
      });
      if (reply && !PASSING.has(reply.status)) return reply;
      await reply?.discard();
      const askedMs = retryAfterMs(reply?.header("retry-after"));
      if (reply && (isLast || askedMs > MAX_WAIT_MS)) throw await this.#giveUp(reply);
      await pause(Math.max(askedMs, backoffMs(failures, RETRIES)), request.signal);
    }
  }

  async #giveUp(reply: Reply): Promise<Failure> {
    const { status, url } = reply;
    const said = await complaintOf(reply);
    const message =
      status === 429
        ? `${url.host} is limiting requests (HTTP 429)${said}; wait, poll less often, or use credentials with a higher limit`
        : `${url.host} is failing (HTTP ${status})${said}; wait for it to recover`;
    const notBefore = quietUntil(reply);
    this.#lastFailure = new Failure("SourceUnavailable", message, { retry: "withBackoff", notBefore });
    return this.#lastFailure;
  }
}

/** A reply's Retry-After as a time, an hour away at most. */
export function quietUntil(reply: Reply): string | undefined {
  const ms = Math.min(retryAfterMs(reply.header("retry-after")), MAX_QUIET_MS);
  return ms > 0 ? new Date(Date.now() + ms).toISOString() : undefined;
}

export function retryAfterMs(header = ""): number {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : 0;
}

/** A registry's own error in brackets, or nothing. Any other body may be a page of HTML that differs with every try. */
export async function complaintOf(reply: Reply): Promise<string> {
  const errors = parseJson(registryErrors, (await reply.discard()) ?? Buffer.alloc(0))?.errors ?? [];
  const words = errors.map(({ code, message }) => [code, message].filter(Boolean).join(": ")).join(", ");
  return words && ` (${printable(words.slice(0, MAX_COMPLAINT_CHARACTERS))})`;
}

export function unexpectedStatus({ status, url }: Reply, wanted: string, complaint = ""): Failure {
  const fix =
    status === 400 && url.protocol === "http:"
      ? "if it speaks HTTPS, leave out plainHTTP or --plain-http"
      : "check the registry and any proxy before it";
  return new Failure(
    "SourceUnavailable",
    `${url.host} answered HTTP ${status}${complaint} when asked for ${wanted}; ${fix}`,
    {
      retry: "withBackoff",
    },
  );
}
