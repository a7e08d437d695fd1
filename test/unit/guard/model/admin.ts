// Everything that a publisher, an admin, OLM or bad luck may do. Each action takes a Catalog's name and a number.
import { approval } from "../../../../src/edit/changes.ts";
import { TAGS } from "./cluster.ts";
import { OWNER } from "./oracle.ts";
import { RELEASES, released } from "./packages.ts";

const PACKAGES = { one: ["alpha", "alpha", "alpha", "beta", "gamma"], two: ["beta", "beta", "beta", "alpha", "gamma"] };
const POLICIES = [{}, { policy: "Guarded", scope: "Installed" }, { policy: "Automatic" }];
const MISSING_VERSION = 999;

const choose = (items, n) => items[n % items.length];
const packageOf = (name, n) => choose(PACKAGES[name], n);

/** Keeps the manifests, as git would, and tells the oracle what was meant. */
export class Admin {
  manifests = {};
  /** What takes back the slip that is in force. */
  #undo;

  constructor(cluster, oracle) {
    this.cluster = cluster;
    this.oracle = oracle;
  }

  create(name, manifest = this.manifests[name]) {
    this.manifests[name] = manifest;
    if (this.cluster.stored.has(name)) return;
    this.oracle.approvals.set(name, manifest.publish.approvedDigest);
    this.cluster.applyManifest(name, manifest);
  }

  edit(name, change) {
    if (!this.cluster.stored.has(name)) return;
    if ("labels" in change || "olm" in change) this.oracle.edited(name);
    this.manifests[name] = { ...this.manifests[name], ...change };
    this.cluster.applyManifest(name, this.manifests[name]);
  }

  editPublish(name, change) {
    this.edit(name, { publish: { ...this.manifests[name].publish, ...change } });
  }

  delete(name) {
    this.oracle.edited(name);
    this.cluster.delete(name);
  }

  editExtension(pkg, change) {
    const extension = this.cluster.extensions.get(pkg);
    extension?.edit({ ...extension.wish, ...change });
    this.cluster.changed();
  }

  slip(make, undo) {
    if (this.#undo) return;
    this.oracle.slipping();
    make();
    this.#undo = undo;
  }

  /** A deliberate edit comes after the undoing of a slip, so that the two cannot be confused. */
  undo() {
    this.#undo?.();
    this.#undo = undefined;
    this.oracle.undone();
  }
}

const release = (kind) => (admin, name, n) =>
  admin.cluster.push(name, released(admin.cluster.source(name), kind, { catalog: name, pkg: packageOf(name, n) }));

const slipInCatalog = (change) => (admin, name) => {
  const meant = Object.fromEntries(Object.keys(change).map((key) => [key, admin.manifests[name][key]]));
  admin.slip(
    () => admin.edit(name, change),
    () => admin.edit(name, meant),
  );
};

const slipInExtension = (change) => (admin, name, n) => {
  const pkg = packageOf(name, n);
  const { min, tier } = admin.cluster.extensions.get(pkg)?.wish ?? {};
  admin.slip(
    () => admin.editExtension(pkg, change),
    () => admin.editExtension(pkg, { min, tier }),
  );
};

const deliberate = (act) => (admin, name, n) => {
  admin.undo();
  act(admin, name, n);
};

const breaking = (fault) => (admin) => {
  admin.cluster.faults[fault] = true;
  admin.cluster.changed();
};

export const PUBLISHER = {
  ...Object.fromEntries(Object.keys(RELEASES).map((kind) => [kind, release(kind)])),
  moveTagBack({ cluster }, name, n) {
    const content = cluster.pushed[name].at(-2 - (n % 3));
    if (content) cluster.push(name, content);
  },
};

export const DECISIONS = {
  approve(admin, name) {
    const catalog = admin.cluster.stored.get(name);
    const held = catalog?.status.proposed ?? (catalog?.status.offering && catalog.status.revision);
    if (!held || catalog.spec.publish.pinnedDigest) return;
    admin.oracle.approvals.set(name, held.digest);
    admin.editPublish(name, approval(catalog, held.digest).patch.spec.publish);
  },
  rollBack(admin, name, n) {
    const history = admin.cluster.stored.get(name)?.status.history;
    if (history) admin.editPublish(name, { pinnedDigest: choose(history, n).digest });
  },
  pinBoth(admin) {
    for (const [name, { status }] of admin.cluster.stored)
      admin.editPublish(name, { pinnedDigest: status.revision?.digest });
  },
  unpinBoth(admin) {
    for (const name of Object.keys(TAGS)) admin.editPublish(name, { pinnedDigest: undefined });
  },
  suspend: (admin, name) => admin.edit(name, { suspend: true }),
  resume: (admin, name) => admin.edit(name, { suspend: undefined }),
  setPolicy: (admin, name, n) =>
    admin.editPublish(name, { policy: undefined, scope: undefined, ...choose(POLICIES, n) }),
  setPriority: deliberate((admin, name, n) => admin.edit(name, { olm: { priority: choose([0, 5], n) } })),
  /** The steps of "Guard an existing ClusterCatalog". */
  guard: deliberate((admin, name) => {
    admin.create(name);
    const target = admin.cluster.clusterCatalogs.get(name);
    if (!target || target.metadata.ownerReferences) return;
    admin.cluster.putClusterCatalog({
      ...target,
      metadata: { ...target.metadata, annotations: { [OWNER]: "Catalog" } },
    });
  }),
  narrowRange: deliberate((admin, name, n) => {
    const pkg = packageOf(name, n);
    admin.editExtension(pkg, { max: admin.cluster.extensions.get(pkg)?.installed?.version });
  }),
  widenRange: deliberate((admin, name, n) => admin.editExtension(packageOf(name, n), { max: undefined })),
  install: deliberate(({ cluster }, name, n) => {
    const pkg = packageOf(name, n);
    if (!cluster.extensions.has(pkg)) cluster.install({ pkg, tier: choose([undefined, "tested"], n) });
  }),
  uninstall({ cluster }, name, n) {
    cluster.extensions.delete(packageOf(name, n));
    cluster.changed();
  },
};

export const SLIPS = {
  mistypeLabel: slipInCatalog({ labels: { tier: "tseted" } }),
  dropOlm: slipInCatalog({ olm: undefined }),
  mistypePriority: slipInCatalog({ olm: { priority: -10 } }),
  deleteCatalog(admin, name) {
    if (!admin.cluster.stored.has(name)) return;
    admin.slip(
      () => admin.delete(name),
      () => admin.create(name),
    );
  },
  askForMissingVersion: slipInExtension({ min: MISSING_VERSION }),
  mistypeSelector: slipInExtension({ tier: "tset" }),
  undo: (admin) => admin.undo(),
};

export const OLM = {
  catchUp: ({ cluster }) => cluster.pull(),
  upgrade: ({ cluster }) => cluster.pass("atOnce"),
  rollOut: ({ cluster }) => cluster.pass("rollingOut"),
  rollOutSilently: ({ cluster }) => cluster.pass("silently"),
};

export const FAULTS = {
  failLists: breaking("list"),
  failCatalogd: breaking("catalogd"),
  failStore: breaking("store"),
  failMemory: breaking("memory"),
  failStatusWrites: breaking("api"),
  slowReads: breaking("slowReads"),
  dropInstallStatus({ cluster }, name, n) {
    const extension = cluster.extensions.get(packageOf(name, n));
    if (extension) extension.blind = true;
    cluster.changed();
  },
  restart: ({ cluster }) => cluster.start(),
  restartCatalogd: ({ cluster }) => cluster.pull({ restarted: true }),
  recover({ cluster }) {
    for (const fault of Object.keys(cluster.faults)) cluster.faults[fault] = false;
    for (const extension of cluster.extensions.values()) extension.blind = false;
    cluster.changed();
  },
};

export const ACTIONS = { ...PUBLISHER, ...DECISIONS, ...SLIPS, ...OLM, ...FAULTS };
