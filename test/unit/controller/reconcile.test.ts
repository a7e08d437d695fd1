import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Failure } from "../../../src/api/failure.ts";
import { digestOfImage, World } from "./world.ts";

let world;
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

async function finishJobs() {
  await pass();
  for (const job of world.running()) world.finish(job);
  await pass();
}

async function published(options) {
  world.apply("c", options);
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
}

beforeEach(() => {
  vi.useFakeTimers();
  world = new World();
  world.start();
});

afterEach(() => {
  world.stop();
  vi.useRealTimers();
});

test("a new Catalog goes Pending, Unpacking, Unpacked, in one write each", async () => {
  const phases = [];
  world.onWrite = (_, { phase }) => phases.push(phase);
  await published();
  expect(phases).toEqual(["Pending", "Unpacking", "Unpacked"]);
  expect(world.events.map(({ reason }) => reason)).toEqual(["Unpacking", "Published"]);
});

test("a Job of another kind runs beside the unpacks, and goes only with its Catalog", async () => {
  await published();
  world.jobs.set("other", { kind: "other", name: "other", catalog: world.stored.get("c").metadata, result: {} });
  world.tags.a = 2;
  world.refresh("c");
  await finishJobs();
  expect([world.status("c").revision.digest, world.jobs.has("other")]).toEqual([digestOfImage(2), true]);
  world.delete("c");
  await pass();
  expect(world.jobs.size).toBe(0);
});

test("a restart alone does not resolve the source", async () => {
  await published();
  const before = { ...world.counts };
  world.start();
  await pass(3600_000);
  expect(world.counts).toEqual(before);
});

test("restarts that come faster than the poll interval do not put polls off", async () => {
  await published({ pollInterval: "10m" });
  world.tags.a = 2;
  for (let minutes = 0; minutes < 11; minutes++) {
    world.start();
    await pass(60_000);
  }
  expect(world.running()).toHaveLength(1);
});

test("a source that moves faster than it unpacks is still published", async () => {
  world.apply("c", { pollInterval: "1s" });
  await pass();
  const [first] = world.running();
  world.tags.a = 2;
  await pass(10_000);
  world.finish(first);
  await pass();
  expect(world.status("c").revision.digest).toBe(digestOfImage(0));
});

test("an outage of the source is one write and one Event however long it lasts, and ends with no new Job", async () => {
  await published({ pollInterval: "1m" });
  const { writes, jobs } = world.counts;
  world.faults.registry = true;
  await pass(3600_000);
  expect(world.condition("c", "Ready")).toMatchObject({ status: "False", reason: "SourceUnavailable" });
  expect(world.condition("c", "Serving").status).toBe("True");
  expect(world.condition("c", "Stalled")).toBeUndefined();
  expect(world.events.filter(({ type }) => type === "Warning")).toHaveLength(1);
  world.faults.registry = false;
  await pass(60_000);
  expect(world.condition("c", "Ready").status).toBe("True");
  expect(world.counts).toMatchObject({ writes: writes + 2, jobs });
});

test("a Secret that rotates neither replaces a running Job nor resolves the tag again", async () => {
  world.apply("c");
  await pass();
  const before = { ...world.counts };
  world.changeSecret();
  await pass(60_000);
  expect(world.counts).toEqual(before);
});

test("a changed Secret is tried at once, even in a long backoff", async () => {
  world.faults.registry = true;
  world.apply("c");
  await pass(3600_000);
  world.faults.registry = false;
  world.changeSecret();
  await pass();
  expect(world.running()).toHaveLength(1);
});

test("a failed Job is retried with growing delays, and its cause stays in the status meanwhile", async () => {
  world.apply("c");
  await pass();
  const delays = [];
  for (let tries = 0; tries < 10; tries++) {
    const failedAt = Date.now();
    world.fail(world.running()[0], "OutOfMemory");
    while (world.running().length === 0) await pass(500);
    delays.push(Date.now() - failedAt);
    expect(world.condition("c", "Ready").reason).toBe("OutOfMemory");
    expect(world.jobs.size).toBe(1);
  }
  expect(delays[5]).toBeGreaterThan(10 * delays[0]);
  expect(Math.max(...delays)).toBeLessThanOrEqual(300_500);
  expect(await world.metrics.metrics()).toContain('catalog_unpacker_failures_total{reason="OutOfMemory"} 10');
});

const limited = (ms) => ({ retry: "withBackoff", notBefore: new Date(Date.now() + ms).toISOString() });

test.each([
  ["an update", () => (world.tags.a = 2)],
  ["a restore", () => world.loseVolume()],
])("the Job of %s is not retried before the source's Retry-After, through polls and restarts", async (_, cause) => {
  await published({ pollInterval: "1m" });
  cause();
  await pass(60_000);
  world.update(world.running()[0], { failure: { reason: "SourceUnavailable", message: "429", ...limited(600_000) } });
  await pass(300_000);
  world.start();
  await pass(299_000);
  expect(world.running()).toEqual([]);
  await pass(1000);
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("a source is not resolved again before its Retry-After, through polls and restarts", async () => {
  world.refusal = new Failure("SourceUnavailable", "429", limited(600_000));
  world.apply("c", { pollInterval: "1m" });
  await pass(300_000);
  world.refusal = undefined;
  world.start();
  await pass(299_000);
  expect(world.counts.resolves).toBe(1);
  await pass(1000);
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("what a retry cannot fix is Stalled and waits for a change, while polling goes on", async () => {
  world.apply("c", { pollInterval: "1m" });
  await pass();
  world.fail(world.running()[0], "UnreadableCatalog", "onChange");
  await pass(3600_000);
  expect(world.condition("c", "Stalled")).toMatchObject({ status: "True", reason: "UnreadableCatalog" });
  expect(world.counts.jobs).toBe(1);
  world.tags.a = 2;
  await pass(60_000);
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
  expect(world.condition("c", "Stalled")).toBeUndefined();
});

test("a refresh tries a stalled attempt again and is echoed", async () => {
  world.apply("c");
  await pass();
  world.fail(world.running()[0], "UnreadableCatalog", "onChange");
  await pass();
  world.refresh("c");
  await finishJobs();
  const { metadata, status } = world.stored.get("c");
  expect(status.lastHandledRefresh).toBe(Object.values(metadata.annotations)[0]);
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("a pin is served while resolving the source hangs", async () => {
  await published();
  world.tags.a = 2;
  world.refresh("c");
  await finishJobs();
  world.faults.slowRegistry = true;
  world.refresh("c");
  await pass();
  world.apply("c", { publish: { pinnedDigest: digestOfImage(0) } });
  await pass();
  expect(world.status("c")).toMatchObject({ revision: { digest: digestOfImage(0) }, proposed: { reason: "Pinned" } });
});

test("a tag that moves back to a kept revision needs no Job", async () => {
  await published({ pollInterval: "1m" });
  world.tags.a = 2;
  await pass(60_000);
  await finishJobs();
  world.tags.a = 0;
  await pass(60_000);
  expect(world.status("c").revision.digest).toBe(digestOfImage(0));
  expect(world.counts.jobs).toBe(2);
});

test("a new image with the same records changes the resolved source and adds no history", async () => {
  await published();
  const { publishedAt } = world.status("c").revision;
  world.tags.a = 1;
  await pass(5000);
  world.refresh("c");
  await finishJobs();
  expect(world.status("c")).toMatchObject({
    resolvedSource: { image: { ref: "registry.example/catalog@1" } },
    revision: { publishedAt },
  });
  expect(world.status("c").history).toBeUndefined();
});

test("a Job gets the hints of the one before", async () => {
  await published();
  world.tags.a = 2;
  world.refresh("c");
  await pass();
  expect(world.running()[0].task.hints).toEqual(["hint-0"]);
});

test.each([
  ["edited", () => world.apply("c", { tag: "b" })],
  ["deleted and made again", () => (world.delete("c"), world.apply("c", { tag: "b" }))],
])("a Catalog that is %s mid-unpack never gets the old Job's result", async (_, change) => {
  world.apply("c");
  await pass();
  const [old] = world.running();
  world.faults.slowRegistry = true;
  change();
  world.finish(old);
  await pass(20_000);
  expect(world.status("c").revision).toBeUndefined();
  await finishJobs();
  expect(world.status("c").revision.digest).toBe(digestOfImage(100));
});

test("Catalogs beyond the cap on Jobs are queued and say so", async () => {
  for (const name of ["a", "b", "c"]) world.apply(name);
  await pass();
  expect(world.running()).toHaveLength(2);
  expect(world.status("c").phase).toBe("Pending");
  expect(world.condition("c", "Ready").message).toContain("waiting for other Catalogs' Jobs");
  world.delete("a");
  await pass();
  expect(world.running().map(({ catalog }) => catalog.name)).toEqual(["b", "c"]);
});

test("suspend ends the Job and the polls, and keeps serving", async () => {
  await published({ pollInterval: "1m" });
  world.tags.a = 2;
  await pass(60_000);
  world.apply("c", { pollInterval: "1m", suspend: true });
  await pass();
  const { resolves } = world.counts;
  await pass(3600_000);
  expect([world.running(), world.counts.resolves]).toEqual([[], resolves]);
  expect(world.condition("c", "Ready").status).toBe("True");
  world.apply("c", { pollInterval: "1m" });
  await finishJobs();
  expect(world.status("c").revision.digest).toBe(digestOfImage(2));
});

test("a revision that no second replica takes is held, says why, and goes out once one does", async () => {
  world.faults.replica = true;
  world.apply("c");
  await finishJobs();
  expect(world.condition("c", "Ready")).toMatchObject({ reason: "ReplicationFailed", message: "the replica is full" });
  world.faults.replica = false;
  await pass(5000);
  expect(world.condition("c", "Ready").status).toBe("True");
});

test.each([
  ["comes back", 1, (files) => (world.volume = files)],
  ["stays away", 2, () => {}],
])("when the replica that took an upload %s, it takes %i Jobs", async (_, jobs, restart) => {
  world.apply("c");
  await pass();
  world.finish(world.running()[0]);
  const files = world.volume;
  world.volume = new Set();
  await pass(20_000);
  restart(files);
  await pass(20_000);
  await finishJobs();
  expect([world.condition("c", "Ready").status, world.counts.jobs]).toEqual(["True", jobs]);
});

test("a refresh whose first resolve fails still tries a stalled attempt again", async () => {
  world.apply("c");
  await pass();
  world.fail(world.running()[0], "UnreadableCatalog", "onChange");
  await pass();
  world.faults.registry = true;
  world.refresh("c");
  await pass();
  world.faults.registry = false;
  await pass(5000);
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test.each(["onChange", "withBackoff"])("a refresh tries a restore that failed %s again at once", async (retry) => {
  await published();
  world.loseVolume();
  await pass();
  world.fail(world.running()[0], "Unauthorized", retry);
  await pass();
  expect(world.condition("c", "Ready").reason).toBe("Unauthorized");
  world.refresh("c");
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("earlier revisions that are lost are marked and restored, or dropped if their source is gone too", async () => {
  for (const image of [0, 2, 6]) {
    world.tags[image] = image;
    await published({ tag: String(image) });
  }
  const history = () => world.status("c").history.map(({ digest, missing }) => [digest, missing]);
  world.deletedImages.add(0);
  world.loseVolume();
  await pass();
  expect(history()).toEqual([2, 0].map((image) => [digestOfImage(image), true]));
  const { resolves } = world.counts;
  await finishJobs();
  expect([world.condition("c", "Ready").status, world.spun]).toEqual(["True", false]);
  await finishJobs();
  await finishJobs();
  expect(history()).toEqual([[digestOfImage(2), undefined]]);
  expect(world.holds(world.stored.get("c"), world.status("c").history[0])).toBe(true);
  expect([world.running(), world.counts.resolves]).toEqual([[], resolves]);
});

async function loseServedAndPinned() {
  await published();
  await published({ tag: "b" });
  world.loseVolume();
  await pass();
  world.apply("c", { tag: "b", publish: { pinnedDigest: digestOfImage(0) } });
  await pass();
}

test.each(["onChange", "withBackoff"])(
  "a pinned revision whose restore fails %s lets the served one back",
  async (retry) => {
    await loseServedAndPinned();
    world.fail(world.running()[0], "Unauthorized", retry);
    await pass(2000);
    await finishJobs();
    expect(world.condition("c", "Serving").message).toBe(`serving revision ${digestOfImage(100)}`);
    await finishJobs();
    expect(world.condition("c", "Ready").reason).toBe("Pinned");
  },
);

test("two restores that both fail alternate, with growing delays", async () => {
  await loseServedAndPinned();
  const images = [];
  for (let seconds = 0; seconds < 40; seconds++) {
    for (const job of world.running()) {
      images.push(job.task.recipe.resolvedSource.image.ref.split("@")[1]);
      world.fail(job, "SourceUnavailable");
    }
    await pass(1000);
  }
  expect(images).toEqual(["0", "100", "0", "100", "0"]);
});

test("a fault in the controller's environment is resolved again after the restart that fixes it", async () => {
  world.refusal = new Failure("InvalidConfiguration", "HTTPS_PROXY is no URL", { retry: "onChange" });
  world.apply("c");
  await pass(3600_000);
  expect([world.condition("c", "Stalled").reason, world.counts.resolves]).toEqual(["InvalidConfiguration", 1]);
  world.refusal = undefined;
  world.start();
  await finishJobs();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test.each([
  ["at the same moment", false],
  ["while a replica is ill", true],
])("a held revision that is pinned is not replaced by one that arrives %s", async (_, replica) => {
  world.apply("c", { publish: { policy: "Manual" } });
  await finishJobs();
  world.tags.a = 2;
  world.refresh("c");
  await pass();
  world.faults.replica = replica;
  world.apply("c", { publish: { policy: "Manual", pinnedDigest: digestOfImage(0) } });
  world.finish(world.running()[0]);
  await pass(60_000);
  world.faults.replica = false;
  await pass(5000);
  expect(world.status("c")).toMatchObject({
    revision: { digest: digestOfImage(0) },
    proposed: { digest: digestOfImage(2), reason: "Pinned" },
  });
});

test("a message with half a character is written as the API server will keep it", async () => {
  world.refusal = new Failure("NotFound", "no such \ud83d", { retry: "onChange" });
  world.apply("c");
  await pass();
  expect(world.condition("c", "Ready").message).toBe("no such \ufffd");
});

test("under Guarded, losing the served revision does not let a held one out", async () => {
  await published({ publish: { policy: "Guarded" } });
  world.tags.a = 4;
  world.refresh("c");
  await finishJobs();
  world.deletedImages.add(0);
  world.loseVolume();
  for (let round = 0; round < 3; round++) await finishJobs();
  expect(world.condition("c", "Serving").reason).toBe("ContentLost");
  expect(world.condition("c", "Ready").reason).toBe("AwaitingApproval");
  world.apply("c", { publish: { policy: "Guarded", approvedDigest: digestOfImage(4) } });
  await pass();
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("a waiting Catalog whose reconcile keeps failing does not hold up those behind it", async () => {
  for (const name of ["a", "b", "broken", "next"]) world.apply(name);
  await pass();
  world.stored.get("broken").spec.publish = undefined;
  world.delete("a");
  await pass();
  expect(world.running().map(({ catalog }) => catalog.name)).toEqual(["b", "next"]);
});
