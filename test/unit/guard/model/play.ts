import { vi } from "vitest";
import { ACTIONS, Admin } from "./admin.ts";
import { Cluster, TAGS } from "./cluster.ts";
import { Oracle } from "./oracle.ts";

export const NAMES = Object.keys(TAGS);

const LABELS = { tier: "tested" };
/** Longer than the guard's wait before it judges again, and than the longest backoff. */
const ROUND_MS = 31_000;

/** What the rest of the cluster does between two steps. */
export const PACES = {
  /** Only the controller and its Jobs get on. */
  still: { ms: 0 },
  briefly: { ms: 3000 },
  pulled: { ms: 11_000, pull: true },
  upgraded: { ms: 11_000, pull: true, pass: true },
};

async function wait(cluster, { ms, pull, pass }) {
  await vi.advanceTimersByTimeAsync(0);
  for (const job of cluster.running()) cluster.finish(job);
  await vi.advanceTimersByTimeAsync(ms);
  if (pull) cluster.pull();
  await vi.advanceTimersByTimeAsync(0);
  if (pass) cluster.pass();
  await vi.advanceTimersByTimeAsync(0);
}

/** Until catalogd, OLM and the controller have had nothing to do for two rounds. */
async function calmDown(cluster) {
  const state = () => JSON.stringify([cluster.counts.writes, [...cluster.extensions.values()], cluster.offers()]);
  for (let round = 0, quiet = 0; quiet < 2; round++) {
    if (round > 100) throw new Error("the cluster never comes to rest");
    const before = state();
    await wait(cluster, { ...PACES.upgraded, ms: ROUND_MS });
    quiet = state() === before ? quiet + 1 : 0;
  }
}

/** alpha runs from "one" and beta from "two", which is a Catalog too or else catalogd's own. */
async function setUp(admin, start) {
  const { cluster } = admin;
  for (const name of NAMES) {
    ACTIONS.ship(admin, name, 0);
    ACTIONS.ship(admin, name, 0);
    admin.manifests[name] = { labels: LABELS, olm: { priority: 0 }, publish: {} };
  }
  admin.create("one");
  if (start === "twoCatalogs") admin.create("two");
  else {
    admin.manifests.two.olm = { priority: 5 };
    const source = { type: "Image", image: { ref: `registry.example/catalog:${TAGS.two}` } };
    cluster.putClusterCatalog({ metadata: { name: "two", labels: LABELS }, spec: { source, priority: 5 } });
  }
  await wait(cluster, PACES.pulled);
  cluster.install({ pkg: "alpha", tier: LABELS.tier });
  cluster.install({ pkg: "beta" });
  await wait(cluster, PACES.upgraded);
  if (![...cluster.extensions.values()].every(({ installed }) => installed)) throw new Error("nothing was installed");
}

/** The faults end; then what is left is approved; then each catalog ships one more version. */
async function finish(admin) {
  const { cluster, oracle } = admin;
  const cleanUp = ["recover", "undo", "guard", "resume", "unpinBoth"];
  for (const actions of [cleanUp, ["approve"], ["ship"]]) {
    for (const name of NAMES) for (const action of actions) ACTIONS[action](admin, name, 0);
    await calmDown(cluster);
    for (const name of NAMES) oracle.expectDelivered(name, actions.includes("approve"));
    if (oracle.violations.length > 0) return;
  }
}

/** Plays steps of [action, Catalog, number, pace], up to the first that breaks a promise. Gives what it broke. */
export async function play(start, steps) {
  vi.setSystemTime(1_800_000_000_000);
  const cluster = new Cluster();
  const oracle = new Oracle(cluster);
  const admin = new Admin(cluster, oracle);
  cluster.start();
  try {
    await setUp(admin, start);
    for (const [action, name = "one", n = 0, pace = "pulled"] of steps) {
      ACTIONS[action](admin, name, n);
      await wait(cluster, PACES[pace]);
      if (oracle.violations.length > 0) return oracle.violations;
    }
    await finish(admin);
    return cluster.spun ? ["the reconciler never rests"] : oracle.violations;
  } finally {
    cluster.stop();
    vi.clearAllTimers();
  }
}
