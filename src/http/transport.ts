import type { Dispatcher } from "undici";
import { untilAborted } from "../runtime/abort.ts";
import { Failure } from "../api/failure.ts";
import { createDispatcher, type TransportOptions } from "./agents.ts";
import { networkFailure } from "./network-failure.ts";
import { proxyFor } from "./proxy.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const READ_AHEAD_BYTES = 2 ** 20;

export interface Request {
  url: URL;
  method?: "GET" | "HEAD" | "POST";
  headers?: Record<string, string>;
  /** The Authorization header. Like `body`, it goes to the origin of `url` and to no other. */
  authorization?: string;
  body?: string;
  /** Follow a redirect from HTTPS to HTTP: only for content that is checked against a digest. */
  allowDowngrade?: boolean;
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
  discard(): Promise<void>;
}

/** HTTP with a source's trust and proxies. Network errors are Failures. Idle connections close by themselves. */
export class Transport {
  readonly #options: TransportOptions;
  readonly #dispatchers = new Map<string, Dispatcher>();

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

  async #sendOnce({ url, method = "GET", headers, authorization, body, signal }: Request): Promise<Reply> {
    const proxy = proxyFor(url, this.#options.env);
    const explain = (error: unknown): unknown => (signal.aborted ? signal.reason : networkFailure(error, url, proxy));
    try {
      const pending = this.#dispatcher(url, proxy).request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { "user-agent": "catalog-unpacker", ...headers, ...(authorization && { authorization }) },
        body,
        signal,
        highWaterMark: READ_AHEAD_BYTES,
        // undici closes the connection after a HEAD unless told otherwise.
        reset: false,
      });
      // undici notices an abort only once it has a connection.
      return replyOf(await untilAborted(pending, signal), url, explain);
    } catch (error) {
      throw explain(error);
    }
  }

  /** Made on first use, because loading the roots takes longer than a small pull. */
  #dispatcher(url: URL, proxy: URL | undefined): Dispatcher {
    const route = `${url.protocol} ${proxy?.href}`;
    const usesTLS = url.protocol === "https:" || proxy?.protocol === "https:";
    const dispatcher = this.#dispatchers.get(route) ?? createDispatcher(this.#options, usesTLS, proxy);
    this.#dispatchers.set(route, dispatcher);
    return dispatcher;
  }
}

function replyOf(response: Dispatcher.ResponseData, url: URL, explain: (error: unknown) => unknown): Reply {
  // An error that comes before the body is read is raised by the read, and must not end the process meanwhile.
  response.body.on("error", () => {});
  async function* body(): AsyncGenerator<Buffer> {
    try {
      yield* response.body;
    } catch (error) {
      throw explain(error);
    }
  }
  return {
    status: response.statusCode,
    url,
    header: (name) => response.headers[name]?.toString(),
    body: body(),
    discard: () => response.body.dump(),
  };
}

function redirected(request: Request, location: string): Request {
  const url = URL.parse(location, request.url.href);
  if (!url || !/^https?:$/.test(url.protocol)) throw badRedirect(request.url, "to something that is not an HTTP URL");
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
