// What the guard and the replicas need is worked out beside the reconciles, and only when something has changed for it.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { graphsOfLines } from "../../../src/fbc/graph/served-graphs.ts";
import { clusterExtension } from "../../support/olm.ts";
import { packageOf } from "../../support/packages.ts";
import { contentOf, digestOfImage, World } from "./world.ts";

/** Content 0 has the installed version, and all others lack it. */
class Installed extends World {
  maxJobs = 1000;
  objects = { kind: "listed", extensions: [], memory: {} };
  reads = 0;
  reconciles = 0;
  isSlow = false;

  extraPorts() {
    const installation = {
      objects: () => this.objects,
      remember: async (memory) => this.list({ ...this.objects, memory }),
      onChange: (listener) => (this.changed = listener),
    };
    return { installation, address: () => (this.reconciles++, { url: "https://service" }) };
  }

  list(objects) {
    this.objects = objects;
    this.changed();
  }

  async graphs({ digest }, packages) {
    this.reads++;
    if (this.isSlow) await new Promise(() => {});
    const records = packageOf("a", contentOf(digest) === 0 ? { "1.0.0": {} } : { "2.0.0": {} });
    return graphsOfLines(
      records.map((record) => JSON.stringify(record)),
      packages,
    );
  }
}

let world;
const pass = (ms = 1) => vi.advanceTimersByTimeAsync(ms);
const extensionOf = (name) =>
  clusterExtension(name, "a", {
    installed: "1.0.0",
    selector: { matchLabels: { "olm.operatorframework.io/metadata.name": name } },
  });

async function fetchAll(image, names) {
  world.tags.a = image;
  for (const name of names) world.refresh(name);
  await pass();
  for (const job of world.running()) world.finish(job);
  await pass();
}

async function serve(names, spec = { olm: {} }) {
  for (const name of names) world.apply(name, spec);
  await fetchAll(0, names);
  world.list({ ...world.objects, extensions: names.map(extensionOf) });
  await pass();
}

beforeEach(() => {
  vi.useFakeTimers();
  world = new Installed();
  world.start();
});

afterEach(() => {
  world.stop();
  vi.useRealTimers();
});

test("a rollback does not wait for an impact", async () => {
  await serve(["c"], { olm: {}, publish: { approvedDigest: digestOfImage(2) } });
  await fetchAll(2, ["c"]);
  world.isSlow = true;
  await fetchAll(6, ["c"]);
  world.apply("c", { olm: {}, publish: { pinnedDigest: digestOfImage(0) } });
  await pass();
  expect(world.status("c").revision.digest).toBe(digestOfImage(0));
});

test.each(["obtain", "replicate"])("a rollback does not wait for a replica that hangs in %s", async (call) => {
  await serve(["c"], {});
  await fetchAll(2, ["c"]);
  world.hangs = call;
  world.tags.a = 6;
  world.refresh("c");
  await pass();
  world.finish(world.running()[0]);
  if (call === "obtain") world.volume.delete([...world.volume].at(-1));
  await pass();
  world.apply("c", { publish: { pinnedDigest: digestOfImage(0) } });
  await pass();
  expect(world.status("c").revision.digest).toBe(digestOfImage(0));
});

test("an impact that takes long is said to be unknown", async () => {
  await serve(["c"]);
  world.isSlow = true;
  await fetchAll(2, ["c"]);
  await pass(3000);
  expect(world.status("c").proposed.impact).toMatchObject({
    verdict: "Unknown",
    incomplete: { message: "it is being worked out" },
  });
});

test("while extensions cannot be listed, a Guarded Catalog that a takeover adopted holds its update", async () => {
  await serve(["c"], { publish: { policy: "Guarded" } });
  world.stored.get("c").metadata.ownerReferences = [{ kind: "ClusterCatalog", name: "c", uid: "theirs" }];
  world.list({ kind: "unreadable", why: "cannot list ClusterExtensions" });
  await fetchAll(2, ["c"]);
  await pass(3000);
  expect(world.status("c").proposed.message).toContain("is not known (cannot list ClusterExtensions)");
});

test("a list that is missing for a moment, as at a start, changes no status", async () => {
  await serve(["c"]);
  await fetchAll(2, ["c"]);
  const [listed, status] = [world.objects, world.status("c")];
  for (let outage = 0; outage < 2; outage++) {
    world.list({ kind: "unreadable", why: "the first list has not arrived" });
    await pass(2000);
    expect(world.status("c")).toEqual(status);
    world.list(listed);
    await pass(2000);
  }
});

test("after a long outage the verdict follows with no other in between", async () => {
  await serve(["c"]);
  await fetchAll(2, ["c"]);
  const listed = world.objects;
  world.list({ kind: "unreadable", why: "no list" });
  await pass(60_000);
  world.isSlow = true;
  world.list(listed);
  await pass(1000);
  expect(world.status("c").proposed.impact.incomplete.message).toBe("no list");
});

test("a status does not name an extension that cannot be read", async () => {
  await serve(["c"]);
  world.list({ ...world.objects, extensions: [clusterExtension("private", "a", { channels: "stable" })] });
  await fetchAll(2, ["c"]);
  await pass(3000);
  expect(world.status("c").proposed.impact.verdict).toBe("Unknown");
  expect(JSON.stringify(world.status("c"))).not.toContain("private");
});

test("among 200 held Catalogs, a change to one or to its extension costs the others nothing", async () => {
  const names = Array.from({ length: 200 }, (_, i) => `c${i}`);
  await serve(names);
  await fetchAll(2, names);
  expect(names.filter((name) => world.status(name).proposed.impact.harmed === 1)).toEqual(names);

  Object.assign(world, { reads: 0, reconciles: 0 });
  world.apply("c0", { olm: {}, publish: { approvedDigest: digestOfImage(2) } });
  world.list({ ...world.objects, extensions: world.objects.extensions.toSpliced(1, 1) });
  await pass(60_000);
  expect(names.filter((name) => !world.status(name).proposed)).toEqual(["c0", "c1"]);
  expect(world.reads + world.reconciles).toBeLessThan(40);
});
