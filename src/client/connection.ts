import { codeOf, messageOf } from "../api/failure.ts";
import { decompressed, defaultSend, sleep, text } from "./platform.ts";
import type { HttpResponse, Send } from "./send.ts";

/** A function is asked before each request, so that it can give a renewed value. */
type Renewable = string | (() => string | undefined | Promise<string | undefined>);

export interface ClientOptions {
  /** The server's base URL. It may have a path, as through a proxy. */
  url: string | URL;
  /** The PEM certificates to trust, as in a Catalog's `status.caBundle`. */
  ca?: Renewable;
  /** A token for the audience `catalog-unpacker`. Only protected catalogs need one. */
  token?: Renewable;
  /** `X-Catalog-Token` passes the API server's service proxy, which strips `Authorization`. */
  tokenHeader?: "Authorization" | "X-Catalog-Token";
  /** How long to retry a 503 or a failed connection. 30 s when omitted. */
  retryMs?: number;
  /** Makes the requests, in place of Node's own HTTP client. */
  send?: Send;
}

/** `status` is the server's refusal. It is absent when no answer came, or one that cannot be trusted. */
export class CatalogError extends Error {
  readonly status: number | undefined;

  constructor(message: string, options: { status?: number; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.name = "CatalogError";
    this.status = options.status;
  }
}

export interface Reply {
  headers: HttpResponse["headers"];
  /** Decompressed. */
  body: AsyncIterable<Uint8Array>;
}

const DEFAULT_RETRY_MS = 30_000;
const FIRST_DELAY_MS = 100;
const LAST_DELAY_MS = 5000;
const PASSING_CODES = new Set(["ECONNREFUSED", "ECONNRESET", "EPIPE", "ETIMEDOUT", "EHOSTUNREACH", "EAI_AGAIN"]);

export class Connection {
  readonly #options: ClientOptions;
  readonly base: string;

  constructor(options: ClientOptions) {
    const url = URL.canParse(String(options.url)) ? new URL(options.url) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new CatalogError("the server's URL must begin with http:// or https://");
    }
    this.#options = options;
    this.base = url.origin + url.pathname.replace(/\/+$/, "");
  }

  async get(path: string, signal: AbortSignal | undefined): Promise<Reply> {
    const deadline = performance.now() + (this.#options.retryMs ?? DEFAULT_RETRY_MS);
    for (let backoffMs = FIRST_DELAY_MS; ; backoffMs = Math.min(2 * backoffMs, LAST_DELAY_MS)) {
      const outcome = await this.#try(path, signal);
      if ("body" in outcome) return outcome;
      // The jitter keeps readers that were refused together from returning together.
      const delayMs = Math.max(outcome.retryAfterMs, backoffMs) * (1 + Math.random() / 4);
      if (performance.now() + delayMs > deadline) throw outcome.error;
      await sleep(delayMs, signal);
    }
  }

  /** Throws what a retry cannot fix. */
  async #try(path: string, signal?: AbortSignal): Promise<Reply | { error: CatalogError; retryAfterMs: number }> {
    const { send = defaultSend, ca } = this.#options;
    const request = { url: new URL(this.base + path), headers: await this.#headers(), ca: await current(ca), signal };
    let response: HttpResponse;
    try {
      response = await send(request);
    } catch (cause) {
      signal?.throwIfAborted();
      const error = new CatalogError(`cannot reach ${request.url.origin}: ${messageOf(cause) || codeOf(cause)}`, {
        cause,
      });
      if (!PASSING_CODES.has(codeOf(cause) ?? "")) throw error;
      return { error, retryAfterMs: 0 };
    }
    const { statusCode: status, headers } = response;
    const body = bodyOf(response, signal);
    if (status === 200) return { headers, body };
    const error = new CatalogError((await explanationOf(body)) ?? `the server answered ${status}`, { status });
    if (status !== 503) throw error;
    return { error, retryAfterMs: Number(headers["retry-after"]) * 1000 || 0 };
  }

  async #headers(): Promise<Record<string, string>> {
    const headers: Record<string, string> = { "accept-encoding": "gzip" };
    const token = (await current(this.#options.token))?.trim();
    if (token && this.#options.tokenHeader === "X-Catalog-Token") headers["x-catalog-token"] = token;
    else if (token) headers.authorization = `Bearer ${token}`;
    return headers;
  }
}

async function current(value: Renewable | undefined): Promise<string | undefined> {
  return typeof value === "function" ? value() : value;
}

async function* bodyOf(response: HttpResponse, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
  try {
    yield* decompressed(response);
  } catch (cause) {
    signal?.throwIfAborted();
    throw new CatalogError(`the answer was cut short or damaged: ${messageOf(cause)}`, { cause });
  }
}

/** The server and the API server's proxy both explain a refusal in a JSON `message`. */
async function explanationOf(body: AsyncIterable<Uint8Array>): Promise<string | undefined> {
  try {
    const { message }: { message?: unknown } = JSON.parse(await text(body));
    return typeof message === "string" ? message : undefined;
  } catch {
    return undefined;
  }
}
