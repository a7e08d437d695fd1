// The real service and store on loopback, with Catalogs and Jobs that a test sets by hand.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import pino from "pino";
import { Registry } from "prom-client";
import { onTestFinished } from "vitest";
import { DEFAULT_LIMITS } from "../../src/fbc/limits.ts";
import { createService } from "../../src/server/service.ts";
import { childRepack } from "../../src/jobs/child-repack.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryDirectory } from "./catalogs.ts";

export const log = pino({ level: "silent" });

export const storeIn = (directory) =>
  openStore(directory, { log, repack: childRepack(join(import.meta.dirname, "../../dist/repack.js")) });

export class World {
  synced = true;
  catalogs = new Map();
  /** By token, which is also the Job's name. */
  jobs = new Map();
  #listeners = [];
  #clock = Date.parse("2025-01-01T00:00:00Z");
  #jobsMade = 0;

  ports = {
    catalogs: {
      synced: () => this.synced,
      get: (name) => this.catalogs.get(name),
      list: () => [...this.catalogs.values()],
      onChange: (listener) => this.#listeners.push(listener),
    },
    jobs: {
      list: () => [...this.jobs.values()],
      identify: async (token) => {
        if (token === "unknowable") throw new Error("the API server is away");
        return this.jobs.get(token) ?? (token === "stranger" ? "stranger" : "invalid");
      },
      note: async (job, result) => {
        job.result = result;
        this.changed();
      },
      onChange: () => {},
    },
  };

  changed() {
    for (const listener of this.#listeners) listener();
  }

  set(name, status, spec) {
    const catalog = this.catalogs.get(name) ?? { metadata: { name, uid: `uid-${name}` }, spec: {}, status: {} };
    this.catalogs.set(name, {
      ...catalog,
      spec: { publish: {}, ...(spec ?? catalog.spec) },
      status: { ...catalog.status, ...status },
    });
    this.changed();
  }

  startJob(name, { key }, field = "attempt") {
    const job = { name: `job-${++this.#jobsMade}`, catalog: { name, uid: `uid-${name}` }, key };
    this.jobs.set(job.name, job);
    this.set(name, { [field]: { key, job: job.name } });
    return job;
  }

  entryOf({ summary, key }) {
    this.#clock += 60_000;
    return { ...summary, key, publishedAt: new Date(this.#clock).toISOString() };
  }

  serve(name, revision) {
    const { revision: served, history = [] } = this.catalogs.get(name)?.status ?? {};
    this.set(name, { revision: this.entryOf(revision), history: served ? [served, ...history] : history });
  }
}

export async function startService({ world = new World(), directory = temporaryDirectory(), tls, ...options } = {}) {
  const store = options.store ?? (await storeIn(directory));
  const metrics = new Registry();
  const defaults = { readDefaults: () => ({ access: "Open" }), limits: DEFAULT_LIMITS };
  const service = createService({ ...world.ports, ...defaults, store, metrics, log, ...options });
  const { port } = await service.listen({ host: "127.0.0.1", port: 0, tls });
  onTestFinished(() => service.close());
  const url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;

  const begin = (path, init) => (tls ? https : http).request(url + path, { agent: false, ca: tls?.ca, ...init });
  const request = (path, { body, ...init } = {}) => replyOf(begin(path, init).end(body));
  const get = (path, headers) => request(path, { headers });
  const upload = (name, token, body) => request(`/uploads/${name}`, { method: "PUT", headers: bearer(token), body });

  async function deliver(name, revision) {
    const job = world.startJob(name, revision);
    const reply = await upload(name, job.name, revision.tar);
    if (reply.status !== 201) throw new Error(`the upload got ${reply.status}: ${reply.text}`);
    world.jobs.delete(job.name);
    return { catalogUid: job.catalog.uid, digest: revision.digest, key: revision.key };
  }

  async function publish(name, revision) {
    const id = await deliver(name, revision);
    world.serve(name, revision);
    return id;
  }

  return { world, directory, store, service, metrics, url, port, begin, request, get, upload, deliver, publish };
}

/** A service that has the peers which it is told of by `knows`. */
export async function startReplica(options) {
  const others = [];
  const peers = { list: () => others, credentials: async () => ({ token: "replica", servername: "replica.test" }) };
  const knows = ({ url }, ready = true) => others.push({ name: `replica-${others.length}`, url, ready });
  return { ...(await startService({ access, peers, ...options })), knows };
}

export const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

export async function replyOf(request) {
  const [response] = await once(request, "response");
  request.on("error", () => {});
  const body = await buffer(response);
  const text = body.toString();
  return { status: response.statusCode, headers: response.headers, body, text, json: () => JSON.parse(text) };
}

/** Tokens are `may-read-NAME`, `replica` and `unknowable`; any other is invalid. */
export const access = {
  mayRead: (token, name) => verdictOf(token, `may-read-${name}`),
  isReplica: (token) => verdictOf(token, "replica"),
};

async function verdictOf(token, wanted) {
  if (token === "unknowable") throw new Error("the API server is away");
  if (token === wanted) return "allowed";
  return /^(may-read-|replica$)/.test(token) ? "forbidden" : "unauthenticated";
}
