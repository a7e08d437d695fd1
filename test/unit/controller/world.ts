// A cluster, a registry and a volume in memory around the real reconciler, so that thousands of faults fit in seconds.
import { pino } from "pino";
import { Registry } from "prom-client";
import { Failure } from "../../../src/api/failure.ts";
import { catalogSpec } from "../../../src/api/spec.ts";
import { Controller } from "../../../src/controller/controller.ts";
import { withoutBundles } from "../../support/catalogs.ts";

const copy = (value) => JSON.parse(JSON.stringify(value));
const NEVER = new Promise(() => {});
const idOf = ({ catalogUid, digest, key }) => `${catalogUid} ${digest} ${key}`;

/** Image N holds content N / 2, so that two images can give one revision. */
export const digestOfImage = (image) => `sha256:${String(image >> 1).padStart(64, "0")}`;
export const contentOf = (digest) => Number(digest.slice("sha256:".length));
export const isInvalid = (digest) => contentOf(digest) % 5 === 4;
export const isHarmful = (digest) => contentOf(digest) % 3 === 2;

export class World {
  maxJobs = 2;
  /** What the API server has, and what the controller's watch has delivered. */
  stored = new Map();
  seen = new Map();
  jobs = new Map();
  volume = new Set();
  tags = { a: 0, b: 100 };
  deletedImages = new Set();
  faults = { registry: false, api: false, lag: false, replica: false, slowRegistry: false };
  /** What resolving a source throws. */
  refusal;
  /** The call to a replica that never ends. */
  hangs;
  secretVersion = 1;
  counts = { writes: 0, jobs: 0, resolves: 0 };
  events = [];
  spun = false;
  onWrite = () => {};
  #version = 0;
  #listeners;
  #term;
  #reads;

  start() {
    this.#term?.abort();
    this.#term = new AbortController();
    this.#listeners = {};
    this.seen = new Map(this.stored);
    const port = (name, methods) => ({ ...methods, onChange: (listener) => (this.#listeners[name] = listener) });
    this.metrics = new Registry();
    new Controller({
      catalogs: port("catalogs", this.#catalogs()),
      jobs: port("jobs", this.#jobs()),
      revisions: port("revisions", this.#revisions()),
      bundles: port("bundles", {}),
      references: port("references", {
        version: () => String(this.secretVersion),
        install: () => ({}),
        variables: () => ({}),
      }),
      sources: this.#sources(),
      address: () => ({ url: "https://service" }),
      maxJobs: this.maxJobs,
      metrics: this.metrics,
      now: () => Date.now(),
      log: pino({ enabled: false }),
      ...this.extraPorts(),
    }).lead(this.#term.signal);
  }

  extraPorts() {
    return {};
  }

  stop() {
    this.#term.abort();
  }

  status(name) {
    return this.stored.get(name).status;
  }

  condition(name, type) {
    return this.status(name).conditions.find((condition) => condition.type === type);
  }

  apply(name, { tag = "a", pollInterval, ...rest } = {}) {
    const source = { type: "image", image: { ref: `registry.example/catalog:${tag}`, pollInterval } };
    const spec = copy(catalogSpec.parse(withoutBundles({ source, ...rest })));
    const { metadata, status } = this.stored.get(name) ?? {
      metadata: { name, uid: `uid-${++this.#version}`, generation: 0 },
      status: { observedGeneration: -1 },
    };
    this.#put({ metadata: { ...metadata, generation: metadata.generation + 1 }, spec, status });
  }

  refresh(name) {
    const catalog = this.stored.get(name);
    const annotations = { "catalogd.operatorframework.io/refresh": String(++this.#version) };
    this.#put({ ...catalog, metadata: { ...catalog.metadata, annotations } });
  }

  delete(name) {
    this.stored.delete(name);
    if (!this.faults.lag) this.deliver();
  }

  deliver() {
    const before = this.seen;
    this.seen = new Map(this.stored);
    for (const name of new Set([...before.keys(), ...this.seen.keys()])) {
      if (before.get(name) !== this.seen.get(name)) this.#listeners.catalogs(name);
    }
  }

  changeSecret() {
    this.secretVersion++;
    this.#listeners.references();
  }

  loseVolume() {
    this.volume.clear();
    for (const { metadata } of this.stored.values()) this.#listeners.revisions(metadata.uid);
  }

  holds(catalog, { digest, key }) {
    return this.volume.has(idOf({ catalogUid: catalog.metadata.uid, digest, key }));
  }

  running() {
    return [...this.jobs.values()].filter((job) => !job.result && !job.failure);
  }

  /** Lets a Job run to its end. Its upload is taken even when it is late, as by a replica that lags. */
  finish(job) {
    const image = Number(job.task.recipe.resolvedSource.image.ref.split("@")[1]);
    if (this.faults.registry) return this.fail(job, "SourceUnavailable");
    if (this.deletedImages.has(image)) return this.fail(job, "NotFound");
    const digest = digestOfImage(image);
    this.volume.add(idOf({ catalogUid: job.catalog.uid, digest, key: job.key }));
    const revision = { digest, packages: 1, bundles: 1, bytes: 1, findings: Number(isInvalid(digest)) };
    return this.update(job, {
      result: { revision, hints: [`hint-${image}`] },
      uploadedAt: Date.now(),
      obstacle: undefined,
    });
  }

  fail(job, reason, retry = "withBackoff") {
    this.update(job, { failure: { reason, message: `${reason} in the Job`, retry } });
  }

  update(job, change) {
    if (this.jobs.has(job.name)) this.jobs.set(job.name, { ...job, ...change });
    this.#listeners.jobs(job.catalog.name);
  }

  deleteJob(job) {
    this.jobs.delete(job.name);
    this.#listeners.jobs(job.catalog.name);
  }

  #put(catalog) {
    const next = { ...catalog, metadata: { ...catalog.metadata, resourceVersion: String(++this.#version) } };
    this.stored.set(next.metadata.name, next);
    if (!this.faults.lag) this.deliver();
    return next;
  }

  /** A reconciler that never rests would hang the test, since fake time could not pass. */
  #guardAgainstSpinning() {
    this.#reads =
      this.#reads?.at === Date.now() ? { at: Date.now(), count: this.#reads.count + 1 } : { at: Date.now(), count: 1 };
    if (this.#reads.count < 5000) return;
    this.spun = true;
    this.stop();
  }

  #callApi() {
    if (this.faults.api) throw new Error("the API server is down");
  }

  #catalogs() {
    return {
      get: (name) => (this.#guardAgainstSpinning(), this.seen.get(name)),
      list: () => [...this.seen.values()],
      emit: ({ metadata }, event) => this.events.push({ name: metadata.name, ...event }),
      writeStatus: async (catalog, status) => {
        this.#callApi();
        const current = this.stored.get(catalog.metadata.name);
        if (current?.metadata.resourceVersion !== catalog.metadata.resourceVersion) return undefined;
        this.counts.writes++;
        this.onWrite(current, copy(status));
        const written = this.#put({ ...current, status: copy(status) });
        this.seen.set(written.metadata.name, written);
        this.#listeners.catalogs(written.metadata.name);
        return written;
      },
    };
  }

  #jobs() {
    return {
      template: () => "model",
      list: () => [...this.jobs.values()],
      start: async (task) => {
        this.#callApi();
        this.counts.jobs++;
        const job = { kind: task.kind, name: task.job, catalog: task.catalog, key: task.key, task };
        if (!this.jobs.has(job.name)) this.jobs.set(job.name, job);
        this.#listeners.jobs(task.catalog.name);
      },
      remove: async (job) => {
        this.#callApi();
        this.deleteJob(job);
      },
    };
  }

  #revisions() {
    return {
      has: async (id) => this.volume.has(idOf(id)),
      graphs: (id, packages) => this.graphs(id, packages),
      obtain: async (id) => (this.hangs === "obtain" ? NEVER : this.volume.has(idOf(id)) ? "here" : "absent"),
      image: async () => undefined,
      replicate: async () => {
        if (this.hangs === "replicate") await NEVER;
        if (this.faults.replica)
          throw new Failure("ReplicationFailed", "the replica is full", { retry: "withBackoff" });
      },
      diff: async (_from, to) => ({
        packages: { added: [], removed: isHarmful(to.digest) ? ["gone"] : [], changed: [] },
      }),
    };
  }

  #sources() {
    return {
      runsIn: () => "job",
      references: () => [{ kind: "Secret", name: "pull" }],
      identity: (exact) => exact.image.ref,
      describe: (exact) => exact.image.ref,
      resolve: async ({ image }) => {
        this.counts.resolves++;
        if (this.refusal) throw this.refusal;
        const found = this.tags[image.ref.split(":")[1]];
        if (this.faults.slowRegistry) await new Promise((resolve) => setTimeout(resolve, 20_000));
        if (this.faults.registry)
          throw new Failure("SourceUnavailable", "the registry is down", { retry: "withBackoff" });
        return { type: "image", image: { ref: `registry.example/catalog@${found}` } };
      },
    };
  }
}
