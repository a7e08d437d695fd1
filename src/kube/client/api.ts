import { Agent as HttpAgent, type IncomingMessage, request as httpRequest } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node";

const CALL_TIMEOUT_MS = 15_000;
/** Shorter than any load balancer's idle limit, so that no request goes to a connection that was silently dropped. */
const IDLE_CONNECTION_MS = 20_000;

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** For a `catch`: takes these statuses as an answer, and lets any other error through. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

export interface OpenOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/**
 * Plain JSON to and from the API server. The client library supplies configuration, credentials and types; its
 * generated calls open a connection each and drop fields that they do not know.
 */
export class KubeApi {
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #agent: HttpAgent;

  constructor({ kubeconfig, context }: { kubeconfig?: string; context?: string } = {}) {
    const config = new KubeConfig();
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
    if (context && !config.getContextObject(context)) throw new Error(`the kubeconfig has no context "${context}"`);
    if (context) config.setCurrentContext(context);
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error("the kubeconfig names no cluster; choose a context with --context");
    this.#config = config;
    this.#server = cluster.server.replace(/\/$/, "");
    const Agent = this.#server.startsWith("https:") ? HttpsAgent : HttpAgent;
    this.#agent = new Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
  }

  /** The namespace of the kubeconfig's context. */
  get namespace(): string {
    return this.#config.getContextObject(this.#config.getCurrentContext())?.namespace || "default";
  }

  get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return this.#call(path, { signal });
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.#call(path, json("POST", object));
  }

  /** Fails with 409 when the object's resourceVersion is no longer the newest. */
  replace<T>(path: string, object: object, signal?: AbortSignal): Promise<T> {
    return this.#call(path, { ...json("PUT", object), signal });
  }

  merge<T>(path: string, patch: object): Promise<T> {
    return this.#call(path, json("PATCH", patch, "application/merge-patch+json"));
  }

  async delete(path: string, options: object = {}): Promise<void> {
    await this.#call(path, json("DELETE", options)).catch(ignoring(404));
  }

  /** Gives the response whatever its status, with no time limit. */
  async open(path: string, { method, headers, body, signal }: OpenOptions = {}): Promise<IncomingMessage> {
    const length = body === undefined ? {} : { "content-length": String(Buffer.byteLength(body)) };
    const options: RequestOptions = { headers: { "user-agent": "catalog-unpacker", ...headers, ...length } };
    await this.#config.applyToHTTPSOptions(options);
    const agent = this.#config.getCurrentCluster()?.proxyUrl ? options.agent : this.#agent;
    const send = this.#server.startsWith("https:") ? httpsRequest : httpRequest;
    return new Promise((resolve, reject) => {
      send(this.#server + path, { ...options, method, agent, signal }, resolve)
        .on("error", reject)
        .end(body);
    });
  }

  async #call<T>(path: string, { signal, ...options }: OpenOptions): Promise<T> {
    const response = await this.open(path, { ...options, signal: signal ?? AbortSignal.timeout(CALL_TIMEOUT_MS) });
    await throwUnlessOk(response);
    // The API server has checked the object against its schema.
    return JSON.parse(await text(response)) as T;
  }
}

export async function throwUnlessOk(response: IncomingMessage): Promise<void> {
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return;
  const body = await text(response);
  const isStatus = response.headers["content-type"] === "application/json" && body.startsWith("{");
  const { message } = isStatus ? (JSON.parse(body) as { message?: string }) : {};
  throw new ApiError(status, message ?? `the API server answered ${status} ${response.statusMessage}`);
}

function json(method: string, body: object, type = "application/json"): OpenOptions {
  return { method, headers: { "content-type": type }, body: JSON.stringify(body) };
}
