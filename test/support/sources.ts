// What tests of unpackers share: a context, a web server, and ways to look at what an unpacker gives.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { pino } from "pino";
import { DEFAULT_LIMITS } from "../../src/fbc/limits.ts";
import { temporaryDirectory } from "./catalogs.ts";
import { treeOf } from "./image-source.ts";

export { failureOf, treeOf } from "./image-source.ts";

/** `objects` holds the data of Secrets and ConfigMaps as in `{"Secret/name": {key: value}}`, and may change later. */
export function sourceContext(objects = {}, { limits, ...overrides } = {}) {
  return {
    install: { pullSecrets: [], credentialHelpers: {}, authorities: [], limits: { ...DEFAULT_LIMITS, ...limits } },
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" },
    async read({ kind, name }) {
      const data = objects[`${kind}/${name}`];
      return data && new Map(Object.entries(data).map(([key, value]) => [key, Buffer.from(value)]));
    },
    scratch: temporaryDirectory(),
    log: pino({ enabled: false }),
    signal: new AbortController().signal,
    hints: new Set(),
    ...overrides,
  };
}

export async function fetchTree(unpacker, spec, context) {
  return treeOf(unpacker.entries(await unpacker.resolve(spec, undefined, context), context));
}

/** Answers with `web.handle`, which may be replaced, and notes each request's `url`, `headers` and `status`. */
export async function startWebServer(handle, { address = "127.0.0.1", tls } = {}) {
  const listener = (request, response) => {
    web.requests.push({
      url: request.url,
      headers: request.headers,
      get status() {
        return response.statusCode;
      },
    });
    web.handle(request, response);
  };
  const server = tls ? createTlsServer({ cert: tls.cert, key: tls.key }, listener) : createServer(listener);
  await once(server.listen(0, address), "listening");
  const web = {
    url: `${tls ? "https" : "http"}://${address}:${server.address().port}`,
    handle,
    requests: [],
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return web;
}
