import { createSecureContext } from "node:tls";
import { setFlagsFromString } from "node:v8";
import methods from "undici/lib/api/index.js";
import Agent from "undici/lib/dispatcher/agent.js";
import Dispatcher from "undici/lib/dispatcher/dispatcher.js";
import Pool from "undici/lib/dispatcher/pool.js";
import ProxyAgent from "undici/lib/dispatcher/proxy-agent.js";
import { systemRoots } from "./roots.ts";

// undici's index does this too, but would make every Job load fetch, WebSocket, caches and mocks.
Object.assign(Dispatcher.prototype, methods);

const STALL_MS = 30_000;

export interface TransportOptions {
  /** PEM certificates, trusted beside the system's roots. */
  authorities: string[];
  /** Accept any certificate. */
  insecure?: boolean;
  /** For the proxy variables. */
  env: NodeJS.ProcessEnv;
  /** How long a peer may stay silent. Nothing limits a transfer that moves. */
  stallMs?: number;
}

export function createDispatcher(options: TransportOptions, usesTLS: boolean, proxy: URL | undefined): Dispatcher {
  keepParserUnoptimised();
  const { authorities, insecure, env, stallMs = STALL_MS } = options;
  const secureContext = usesTLS ? createSecureContext({ ca: [...systemRoots(env), ...authorities] }) : undefined;
  const connect = { secureContext, rejectUnauthorized: !insecure, timeout: stallMs };
  const timeouts = { headersTimeout: stallMs, bodyTimeout: stallMs };
  if (!proxy) return new Agent({ ...timeouts, connect });
  return new ProxyAgent({
    ...timeouts,
    uri: proxy.href,
    requestTls: connect,
    proxyTls: { secureContext, timeout: stallMs },
    clientFactory: (origin, poolOptions) => new Pool(origin, { ...poolOptions, ...timeouts }),
    // Most proxies allow CONNECT to port 443 alone, so plain HTTP is forwarded instead.
    proxyTunnel: false,
  });
}

/**
 * undici's HTTP parser is WebAssembly. Optimising it takes a quarter of a small pull's CPU time and 30 MB, holds up the
 * process's exit, and makes no download faster.
 */
function keepParserUnoptimised(): void {
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
}
