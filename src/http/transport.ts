import { type ConnectionOptions, createSecureContext } from "node:tls";
import { Failure } from "../api/failure.ts";
import { readAtMost } from "./body.ts";
import { bodyOf, HttpClient } from "./client.ts";
import { networkFailure } from "./network-failure.ts";
import { proxyFor } from "./proxy.ts";
import { systemRoots } from "./roots.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const STALL_MS = 30_000;
const SLOW_ANSWER_STALLS = 20;
/** Reading this much of an unwanted body costs less than a new connection. */
const MAX_DISCARDED_BYTES = 128 * 1024;

export interface TransportOptions {
  /** PEM certificates, trusted beside the system's roots. */
  authorities: string[];
  /** Shown to a server that asks for one, in PEM. */
  client?: { cert: string; key: string };
  /** Accept any certificate. */
  insecure?: boolean;
  /** For the proxy variables. */
  env: NodeJS.ProcessEnv;
  /** How long a peer may stay silent. Nothing limits a transfer that moves. */
  stallMs?: number;
}

export interface Request {
  url: URL;
  method?: "GET" | "HEAD" | "POST";
  headers?: Record<string, string>;
  /** The Authorization header. Like `body`, it goes to the origin of `url` and to no other. */
  authorization?: string;
  body?: string;
  /** Follow a redirect from HTTPS to HTTP: only for content that is checked against a digest. */
  allowDowngrade?: boolean;
  /** Whether the server may have to fetch it first, as a pull-through cache does. */
  mayBeSlow?: boolean;
  signal: AbortSignal;
}

/** Read `body` or call `discard`, or the connection stays busy. */
export interface Reply {
  status: number;
  /** Where the redirects led. Its query may hold a signature, so keep it out of messages. */
  url: URL;
  /** By lower-case name. Repeated headers are joined with commas. */
  header(name: string): string | undefined;
  body: AsyncIterable<Buffer>;
  /** Gives the body if it was short, however often it is called. */
  discard(): Promise<Buffer | undefined>;
}

/** HTTP with a source's trust and proxies. Network errors are Failures. Idle connections close by themselves. */
export class Transport {
  readonly #options: TransportOptions;
  readonly #client = new HttpClient();
  #tls: ConnectionOptions | undefined;

  constructor(options: TransportOptions) {
    this.#options = options;
  }

  /** Follows redirects. Any other status is the caller's to judge. */
  async send(request: Request): Promise<Reply> {
    let hop = request;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const reply = await this.#sendOnce(hop);
      const location = reply.header("location");
      if (!REDIRECTS.has(reply.status) || location === undefined) return reply;
      await reply.discard();
      hop = redirected(hop, location);
    }
    throw badRedirect(request.url, `more than ${MAX_REDIRECTS} times`);
  }

  async #sendOnce({ url, method = "GET", headers, authorization, body, mayBeSlow, signal }: Request): Promise<Reply> {
    const { env, stallMs = STALL_MS } = this.#options;
    const proxy = proxyFor(url, env);
    const explain = (error: unknown): never => {
      throw signal.aborted ? signal.reason : networkFailure(error, url, proxy);
    };
    const tls = url.protocol === "https:" || proxy?.protocol === "https:" ? this.#trust() : undefined;
    const all = { ...headers, ...(authorization && { authorization }) };
    const response = await this.#client
      .send({
        url,
        method,
        headers: all,
        body,
        tls,
        proxy,
        timeoutMs: stallMs * (mayBeSlow ? SLOW_ANSWER_STALLS : 1),
        signal,
      })
      .catch(explain);
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        yield* bodyOf(response, stallMs);
      } catch (error) {
        explain(error);
      }
    }
    let discarded: Promise<Buffer | undefined> | undefined;
    return {
      status: response.statusCode ?? 0,
      url,
      header: (name) => response.headers[name]?.toString(),
      body: chunks(),
      discard: () => (discarded ??= readAtMost(chunks(), MAX_DISCARDED_BYTES).catch(() => undefined)),
    };
  }

  /** Made on first use, because loading the roots takes longer than a small pull. */
  #trust(): ConnectionOptions {
    const { authorities, client, insecure, env } = this.#options;
    // As for Go's tools, an intermediate or the server's own certificate may be what is trusted.
    const trust = { allowPartialTrustChain: true, ...client };
    return (this.#tls ??= {
      secureContext: createSecureContext({ ...trust, ca: [...systemRoots(env), ...authorities] }),
      rejectUnauthorized: !insecure,
    });
  }
}

function redirected(request: Request, location: string): Request {
  const url = URL.parse(location, request.url.href);
  if (!url || !/^https?:$/.test(url.protocol)) throw badRedirect(request.url, "to something that is not an HTTP URL");
  // Node would send these as Basic credentials.
  url.username = url.password = "";
  if (url.origin === request.url.origin) return { ...request, url };
  if (request.body !== undefined) throw badRedirect(request.url, `a login to ${url.host}`);
  if (request.url.protocol === "https:" && url.protocol === "http:" && !request.allowDowngrade) {
    throw badRedirect(request.url, `from HTTPS to plain HTTP at ${url.host}`);
  }
  return { ...request, url, authorization: undefined };
}

function badRedirect(url: URL, how: string): Failure {
  return new Failure("SourceUnavailable", `${url.host} redirects ${how}; check the server's configuration`, {
    retry: "withBackoff",
  });
}
