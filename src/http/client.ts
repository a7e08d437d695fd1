import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";

/** Shorter than the usual servers' own limit, so that no request goes to a connection that is being closed. */
const IDLE_CONNECTION_MS = 4000;
const READ_AHEAD_BYTES = 2 ** 20;

/** Node gives up an address after 250 ms when the host has another, which is less than a slow link takes. */
const PATIENT = { autoSelectFamilyAttemptTimeout: 3000 };

export interface Outgoing {
  url: URL;
  method?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Uint8Array | Readable;
  /** Whom to trust, and the client's own certificate. */
  tls?: ConnectionOptions;
  proxy?: URL;
  /** How long the server may be silent before its answer begins. A body that is being sent starts the time anew. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Every request that the product makes. Connections are kept for reuse, so give each trust a client of its own. */
export class HttpClient {
  readonly #agents: Record<string, http.Agent>;

  constructor({ idleMs = IDLE_CONNECTION_MS } = {}) {
    const options = { keepAlive: idleMs > 0, timeout: idleMs, highWaterMark: READ_AHEAD_BYTES };
    this.#agents = { "http:": new http.Agent(options), "https:": new https.Agent(options) };
  }

  /** Resolves with the answer's head, whatever its status. Read the body or destroy it. */
  async send(outgoing: Outgoing): Promise<IncomingMessage> {
    const { url, method, body, tls, proxy, timeoutMs, signal } = outgoing;
    const tunnel = new AbortController();
    const route = proxy ? await through(proxy, outgoing, tunnel.signal) : { agent: this.#agents[url.protocol] };
    const isWhole = typeof body === "string" || body instanceof Uint8Array;
    const length = isWhole && { "content-length": Buffer.byteLength(body) };
    const headers = { "user-agent": "catalog-unpacker", ...outgoing.headers, ...length };
    signal?.throwIfAborted();
    const request = (url.protocol === "https:" ? https : http).request(url, {
      ...PATIENT,
      ...tls,
      ...route,
      method,
      headers,
    });

    return new Promise((resolve, reject) => {
      // A request that has no connection yet reports no error by itself.
      const fail = (error: Error): void => {
        clearTimeout(timer);
        reject(error);
        request.destroy(error);
        tunnel.abort();
      };
      const abort = (): void => fail(signal?.reason);
      const timer = timeoutMs === undefined ? undefined : setTimeout(() => fail(timedOut(request)), timeoutMs);
      signal?.addEventListener("abort", abort);
      request.on("close", () => signal?.removeEventListener("abort", abort)).on("error", fail);
      request.on("proxyConnect", ({ statusCode }: { statusCode?: number }) => {
        if (statusCode && statusCode !== 200) fail(new ProxyRefusal(statusCode));
      });
      request.on("response", (response) => {
        clearTimeout(timer);
        // An error that comes before the body is read is raised by the read, and must not end the process meanwhile.
        response.on("error", () => {});
        if (proxy && response.statusCode === 407) fail(new ProxyRefusal(407));
        else resolve(response);
      });
      if (isWhole || body === undefined) request.end(body);
      else {
        // A request that is left half sent would hold up the server's shutdown.
        body.on("error", fail).on("close", () => body.readableEnded || request.destroy());
        body.pipe(request.on("drain", () => timer?.refresh()));
      }
    });
  }
}

export class ProxyRefusal extends Error {
  constructor(status: number) {
    super(`the proxy answered HTTP ${status}`);
  }
}

/** An answer's body. It fails when the server is silent for `stallMs`; time that the reader takes does not count. */
export async function* bodyOf(response: IncomingMessage, stallMs: number): AsyncGenerator<Buffer> {
  let isWaiting = true;
  const timer = setTimeout(() => isWaiting && response.destroy(timedOut()), stallMs);
  try {
    for await (const chunk of response) {
      isWaiting = false;
      yield chunk;
      isWaiting = true;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
}

function timedOut(request?: ClientRequest): Error {
  const isConnected = !request || request.socket?.connecting === false;
  const [code, message] = isConnected
    ? ["ESTALLED", "it stopped answering"]
    : ["ETIMEDOUT", "the connection timed out"];
  return Object.assign(new Error(message), { code });
}

/** Most proxies allow CONNECT to port 443 alone, so plain HTTP is forwarded instead. */
async function through(proxy: URL, { url, tls }: Outgoing, signal: AbortSignal): Promise<https.RequestOptions> {
  const options = { ca: tls?.ca, secureContext: tls?.secureContext, signal };
  const agent = proxy.protocol.startsWith("socks")
    ? new (await import("socks-proxy-agent")).SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"))
    : url.protocol === "https:"
      ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options)
      : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
  // For a server named by its address, these agents would have the certificate compared with the proxy's name.
  const name = tls?.servername ?? url.hostname.replace(/^\[|\]$/g, "");
  return { agent, checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate) };
}
