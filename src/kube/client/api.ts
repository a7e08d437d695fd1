import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { HttpClient } from "../../http/client.ts";
import { pause } from "../../runtime/backoff.ts";
import { type Context, type ContextChoice, loadContext } from "../config/context.ts";
import type { Credential } from "../config/credentials.ts";
import { type ApiError, errorOf, ignoring } from "./errors.ts";

export { ApiError, ignoring } from "./errors.ts";

const CALL_TIMEOUT_MS = 15_000;
/** Shorter than any load balancer's idle limit, so that no request goes to a connection that was silently dropped. */
const IDLE_CONNECTION_MS = 20_000;
const TRIES = 3;
/** A longer Retry-After is left to the caller, which finds it in the error. */
const LONGEST_WAIT_MS = 3000;

export interface OpenOptions {
  method?: string;
  headers?: Record<string, string>;
  /** Bytes, because with a text body Node would encode the headers as UTF-8 too. */
  body?: Uint8Array;
  signal?: AbortSignal;
}

/** Plain JSON to and from the API server. */
export class KubeApi {
  readonly #context: Context;
  readonly #client = new HttpClient({ idleMs: IDLE_CONNECTION_MS });

  constructor(choice: ContextChoice = {}, env = process.env) {
    this.#context = loadContext(choice, env);
  }

  /** The namespace of the kubeconfig's context. */
  get namespace(): string {
    return this.#context.namespace;
  }

  get<T>(path: string, signal?: AbortSignal, headers?: OpenOptions["headers"]): Promise<T> {
    return this.#call(path, { signal, headers });
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.#call(path, sending("POST", object));
  }

  /** Fails with Conflict when the object's resourceVersion is no longer the newest. */
  replace<T>(path: string, object: object, signal?: AbortSignal): Promise<T> {
    return this.#call(path, { ...sending("PUT", object), signal });
  }

  merge<T>(path: string, patch: object): Promise<T> {
    return this.#call(path, sending("PATCH", patch, "application/merge-patch+json"));
  }

  async delete(path: string, options: object = {}): Promise<void> {
    await this.#call(path, sending("DELETE", options)).catch(ignoring("NotFound"));
  }

  /** Gives the response whatever its status, with no time limit. */
  open(path: string, options: OpenOptions = {}): Promise<IncomingMessage> {
    return this.#open(path, () => options);
  }

  /** The options are made late, so that the time that a person takes to log in counts towards no limit. */
  async #open(path: string, optionsOf: () => OpenOptions): Promise<IncomingMessage> {
    const { credentials } = this.#context;
    const credential = await credentials.current();
    const response = await this.#send(path, optionsOf(), credential);
    if (response.statusCode !== 401 || !(await credentials.replace(credential))) return response;
    response.resume();
    return this.#send(path, optionsOf(), await credentials.current());
  }

  #send(path: string, options: OpenOptions, { authorization, cert, key }: Credential): Promise<IncomingMessage> {
    const { server, tls, proxy, impersonation } = this.#context;
    const headers = { ...options.headers, ...impersonation, ...(authorization && { authorization }) };
    return this.#client.send({ ...options, url: new URL(server + path), headers, tls: { ...tls, cert, key }, proxy });
  }

  async #call<T>(path: string, options: OpenOptions): Promise<T> {
    const limited = (): OpenOptions => ({ ...options, signal: options.signal ?? AbortSignal.timeout(CALL_TIMEOUT_MS) });
    for (let tries = 1; ; tries++) {
      const response = await this.#open(path, limited);
      const error = await errorOf(response);
      // The API server has checked the object against its schema.
      if (!error) return (await json(response)) as T;
      if (tries === TRIES || !deservesRetry(error, options)) throw error;
      await pause(error.retryAfterMs, options.signal);
    }
  }
}

/** A conflict on creating is never about our object: two writers have raced for a quota's count. */
function deservesRetry({ reason, retryAfterMs }: ApiError, { method }: OpenOptions): boolean {
  return retryAfterMs > 0 ? retryAfterMs <= LONGEST_WAIT_MS : method === "POST" && reason === "Conflict";
}

function sending(method: string, body: object, type = "application/json"): OpenOptions {
  return { method, headers: { "content-type": type }, body: Buffer.from(JSON.stringify(body)) };
}
