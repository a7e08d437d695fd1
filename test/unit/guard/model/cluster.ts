// The reconciler's world with OLM in it: the real adapter, ClusterCatalogs, a catalogd that lags, and extensions.
import { pino } from "pino";
import { diffGraphs } from "../../../../src/fbc/diff/diff.ts";
import { OlmAdapter } from "../../../../src/olm/adapter.ts";
import { contentOf, digestOfImage, World } from "../../controller/world.ts";
import { Extension } from "./olm.ts";
import { graphsOf } from "./packages.ts";

const SLOW_MS = 5000;
/** The reconciler's world takes most images for invalid or harmful by their number, but no multiple of this. */
const IMAGE_STEP = 30;

const copy = (value) => JSON.parse(JSON.stringify(value));

export const TAGS = { one: "a", two: "b" };

export class Cluster extends World {
  clusterCatalogs = new Map();
  extensions = new Map();
  memory = {};
  /** Every content that each Catalog's tag has named. */
  pushed = { one: [], two: [] };
  faults = { ...this.faults, list: false, catalogd: false, store: false, memory: false, slowReads: false };
  /** Called before the adapter changes a ClusterCatalog, and before catalogd serves other content for one. */
  onMirror = () => {};
  onPull = () => {};
  #contents = [];
  #version = 0;
  #listeners;
  #adapter;
  #term;

  start() {
    this.#term?.abort();
    this.#term = new AbortController();
    this.#listeners = { catalogs: [], olm: [], installation: [] };
    this.#adapter = new OlmAdapter({
      catalogs: {
        get: (name) => this.seen.get(name),
        list: () => [...this.seen.values()],
        emit: () => {},
        onChange: (listener) => this.#listeners.catalogs.push(listener),
      },
      olm: this.#olm(),
      defaultReadAccess: "Open",
      // The world keeps its controller to itself, and news of a revision queues the same reconcile.
      onMirrorChange: (name) => this.#listeners.revisions(this.seen.get(name)?.metadata.uid),
      now: () => Date.now(),
      log: pino({ enabled: false }),
    });
    super.start();
    this.#adapter.lead(this.#term.signal);
  }

  stop() {
    this.#term.abort();
    super.stop();
  }

  extraPorts() {
    const isHere = ({ catalogUid, ...revision }) => this.holds({ metadata: { uid: catalogUid } }, revision);
    return {
      mirrorStateOf: (catalog) => this.#adapter.mirrorStateOf(catalog),
      address: () => ({ url: "https://service", registry: "service.svc" }),
      installation: this.#installation(),
      revisions: {
        has: async (id) => isHere(id),
        obtain: async (id) => (isHere(id) ? "here" : "absent"),
        image: async ({ digest }) => digest,
        replicate: async () => {},
        graphs: ({ digest }, packages) => this.#read("store", digest, packages),
        diff: async (from, to) => diffGraphs(...[from, to].map(({ digest }) => graphsOf(this.contentAt(digest)))),
        onChange: (listener) => (this.#listeners.revisions = listener),
      },
    };
  }

  deliver() {
    const names = new Set([...this.seen.keys(), ...this.stored.keys()]);
    const changed = [...names].filter((name) => this.seen.get(name) !== this.stored.get(name));
    super.deliver();
    for (const name of changed) for (const listener of this.#listeners.catalogs) listener(name);
  }

  /** The bundles behind a revision's digest, or behind an image's ref by digest or by tag. */
  contentAt(ref) {
    const digest = ref.match(/sha256:\d+/)?.[0] ?? digestOfImage(this.tags[ref.split(":")[1]]);
    return this.#contents[(contentOf(digest) * 2) / IMAGE_STEP];
  }

  source(name) {
    return this.pushed[name].at(-1) ?? [];
  }

  push(name, content) {
    const known = this.#contents.findIndex((each) => JSON.stringify(each) === JSON.stringify(content));
    const index = known < 0 ? this.#contents.push(content) - 1 : known;
    this.tags[TAGS[name]] = index * IMAGE_STEP;
    this.pushed[name].push(this.#contents[index]);
    if (this.stored.has(name)) this.refresh(name);
  }

  /** As `kubectl apply` does: a change of labels alone is no new generation. */
  applyManifest(name, { labels, ...spec }) {
    const before = this.stored.get(name);
    this.apply(name, { ...spec, tag: TAGS[name] });
    const after = this.stored.get(name);
    const isSame = JSON.stringify(before?.spec) === JSON.stringify(after.spec);
    // No reconcile has begun yet, so none sees the object without these.
    Object.assign(after.metadata, { labels }, isSame && { generation: before.metadata.generation });
  }

  putClusterCatalog({ metadata, spec, status }) {
    const { name } = metadata;
    const before = this.clusterCatalogs.get(name);
    const isNewSpec = JSON.stringify(before?.spec) !== JSON.stringify(spec);
    const generation = (before?.metadata.generation ?? 0) + Number(isNewSpec);
    const resourceVersion = String(++this.#version);
    const stamped = { uid: `cluster-catalog-${resourceVersion}`, ...metadata, generation, resourceVersion };
    this.clusterCatalogs.set(name, copy({ metadata: stamped, spec, status }));
    this.#changedClusterCatalog(name);
  }

  /** catalogd catches up. It resolves a tag anew only when the spec has changed, or it has restarted. */
  pull({ restarted = false } = {}) {
    for (const target of this.clusterCatalogs.values()) {
      const { name, generation } = target.metadata;
      if (!restarted && target.status?.conditions[0].observedGeneration === generation) continue;
      const { ref } = target.spec.source.image;
      const [repository, tag] = ref.split(":");
      const resolved = ref.includes("@") ? ref : `${repository}@${digestOfImage(this.tags[tag])}`;
      const condition = (type, reason) => ({
        type,
        status: "True",
        reason,
        message: "",
        observedGeneration: generation,
      });
      if (resolved !== target.status?.resolvedSource.image.ref) this.onPull(target);
      const status = {
        conditions: [condition("Progressing", "Succeeded"), condition("Serving", "Available")],
        resolvedSource: { type: "Image", image: { ref: resolved } },
        urls: { base: `https://catalogd/catalogs/${name}` },
      };
      this.putClusterCatalog({ ...target, status });
    }
  }

  /** A ClusterCatalog as OLM sees it now or, with `caughtUp`, once catalogd has pulled the digest that it names. */
  offer({ metadata: { name, labels = {} }, spec, status }, caughtUp) {
    const { ref } = spec.source.image;
    const served = caughtUp && ref.includes("@") ? ref : status?.resolvedSource.image.ref;
    return { name, labels, priority: spec.priority ?? 0, content: served && this.contentAt(served) };
  }

  offers(caughtUp = false) {
    return [...this.clusterCatalogs.values()].map((each) => this.offer(each, caughtUp));
  }

  install(wish) {
    this.extensions.set(wish.pkg, new Extension(`extension-${++this.#version}`, wish));
    this.changed();
  }

  /** One pass of OLM over every extension. */
  pass(manner) {
    for (const extension of this.extensions.values()) extension.pass(this.offers(), manner);
    this.changed();
  }

  changed() {
    for (const listener of this.#listeners.installation) listener();
  }

  #changedClusterCatalog(name) {
    for (const listener of this.#listeners.olm) listener(name);
    this.changed();
  }

  async #read(fault, ref, packages) {
    if (this.faults.slowReads) await new Promise((resolve) => setTimeout(resolve, SLOW_MS));
    if (this.faults[fault]) throw new Error(`the ${fault} cannot be read`);
    return graphsOf(this.contentAt(ref), packages);
  }

  #installation() {
    const term = this.#term.signal;
    return {
      objects: () => {
        if (this.faults.list) return { kind: "unreadable", why: "cannot list ClusterExtensions" };
        const extensions = copy([...this.extensions.values()].map((extension) => extension.object()));
        return { kind: "listed", extensions, clusterCatalogs: [...this.clusterCatalogs.values()], memory: this.memory };
      },
      remember: async (memory) => {
        term.throwIfAborted();
        if (this.faults.memory) throw new Error("the ConfigMap cannot be written");
        this.memory = copy(memory);
        this.changed();
      },
      // catalogd has one URL for a name, whatever ref the reader expects.
      readCatalogd: async ({ base }, packages) => {
        const { status } = this.clusterCatalogs.get(base.split("/").at(-1));
        return this.#read("catalogd", status.resolvedSource.image.ref, packages);
      },
      onChange: (listener) => this.#listeners.installation.push(listener),
    };
  }

  #olm() {
    return {
      synced: () => true,
      isMissing: () => false,
      listError: () => undefined,
      get: (name) => this.clusterCatalogs.get(name),
      list: () => [...this.clusterCatalogs.values()],
      handover: () => undefined,
      lead: () => {},
      onChange: (listener) => this.#listeners.olm.push(listener),
      write: async ({ kind, target, metadata, spec }) => {
        const { name } = target?.metadata ?? metadata;
        if (this.clusterCatalogs.get(name) !== target) return;
        if (kind === "deleteMirror") {
          this.clusterCatalogs.delete(name);
          return this.#changedClusterCatalog(name);
        }
        if (kind !== "createMirror" && kind !== "updateMirror") throw new Error(`${kind} is not simulated`);
        const next = { ...target, metadata: { ...target?.metadata, ...metadata }, spec };
        this.onMirror(target, next);
        this.putClusterCatalog(next);
        return true;
      },
    };
  }
}
