import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { contentOf, digestOfImage, World } from "./world.ts";

const HOUR = 3600_000;
const SATURDAYS = [{ schedule: "0 2 * * 6", duration: "4h" }];
let world;
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const served = () => contentOf(world.status("c").revision.digest);

/** The source moves to this content, which is valid if it is no 4 modulo 5. */
async function offer(content) {
  world.tags.a = 2 * content;
  world.refresh("c");
  await pass();
  for (const job of world.running()) world.finish(job);
  await pass();
}

async function begin(publish) {
  world.apply("c", { publish });
  await offer(0);
  expect(served()).toBe(0);
}

async function edit(publish) {
  world.apply("c", { publish });
  await pass();
}

beforeEach(() => {
  // A Monday.
  vi.useFakeTimers({ now: Date.parse("2027-01-04T00:00:00Z") });
  world = new World();
  world.start();
});

afterEach(() => {
  world.stop();
  vi.useRealTimers();
});

test("a source that changes daily moves daily, three days behind, across restarts", async () => {
  await begin({ minimumAge: "72h" });
  const seen = [];
  for (let day = 1; day <= 6; day++) {
    await offer(5 * day);
    world.start();
    await pass(24 * HOUR);
    seen.push(served());
  }
  expect(seen).toEqual([0, 0, 5, 10, 15, 20]);
  expect(world.status("c").proposed).toMatchObject({ reason: "Soaking", until: "2027-01-12T00:00:00Z" });
  expect(world.condition("c", "Ready").status).toBe("True");
});

test("one that changes hourly moves too, with a bounded status, and never early", async () => {
  await begin({ minimumAge: "72h" });
  for (let hour = 1; hour <= 120; hour++) {
    await offer(5 * hour);
    await pass(HOUR);
    expect(served() / 5).toBeLessThanOrEqual(Math.max(0, hour - 71));
    if (hour >= 72) expect(served() / 5).toBeGreaterThan(Math.max(0, hour - 72 - 20));
  }
  expect(world.status("c").overtaken.length).toBeLessThanOrEqual(10);
});

test.each([
  ["the served one", 0],
  ["an overtaken one, which keeps its age", 5],
])("what the source has gone back from to %s never goes out", async (_, content) => {
  await begin({ minimumAge: "72h" });
  for (const each of [5, 10, 15, content]) await offer(each).then(() => pass(HOUR));
  await pass(68 * HOUR);
  expect(served()).toBe(content);
  await pass(100 * HOUR);
  expect([served(), world.status("c").overtaken]).toEqual([content, undefined]);
});

test("what was rolled back from does not come back by its age", async () => {
  await begin({});
  await offer(5);
  await edit({ minimumAge: "72h", pinnedDigest: digestOfImage(0) });
  await pass(100 * HOUR);
  await offer(10);
  await edit({ minimumAge: "72h" });
  expect(served()).toBe(0);
});

test("an approval of an overtaken revision publishes it, and leaves the newer one proposed", async () => {
  await begin({});
  await edit({ policy: "Manual", minimumAge: "72h" });
  for (const each of [5, 10, 15]) await offer(each);
  await edit({ policy: "Manual", minimumAge: "72h", approvedDigest: digestOfImage(20) });
  const { revision, proposed, overtaken } = world.status("c");
  expect([served(), revision.publication.how, contentOf(proposed.digest), overtaken]).toEqual([
    10,
    "Approval",
    15,
    undefined,
  ]);
});

test("an update waits for the window, an approved one too, but not with skipWindows, and no pin does", async () => {
  const windows = SATURDAYS;
  await begin({ windows });
  await offer(5);
  expect(world.status("c").proposed).toMatchObject({ reason: "AwaitingWindow", until: "2027-01-09T02:00:00Z" });
  await pass(122 * HOUR - 1000);
  expect(served()).toBe(0);
  await pass(1000);
  expect(served()).toBe(5);

  await pass(4 * HOUR);
  await offer(10);
  const approvedDigest = digestOfImage(20);
  await edit({
    windows,
    approvedDigest,
    decision: { digest: digestOfImage(10), action: "Approve", skipWindows: true },
  });
  expect(served()).toBe(5);
  await edit({ windows, approvedDigest, decision: { digest: approvedDigest, action: "Approve", skipWindows: true } });
  expect(served()).toBe(10);
  await edit({ windows, pinnedDigest: digestOfImage(0) });
  expect(served()).toBe(0);
});

test("a window that is not valid holds updates, and says so before there is one", async () => {
  await begin({ windows: [{ schedule: "0 25 * * *", duration: "1h" }] });
  expect(world.condition("c", "Ready").message).toContain("windows[0] is not valid");
  await offer(5);
  expect([served(), world.status("c").proposed.reason]).toEqual([0, "InvalidWindow"]);
});

test("a decision is the record of one publication", async () => {
  await begin({});
  await offer(5);
  const pinnedDigest = digestOfImage(0);
  const decision = {
    digest: pinnedDigest,
    action: "Pin",
    user: "oncall",
    at: "2027-01-04T00:00:00Z",
    reason: "a crash",
  };
  await edit({ pinnedDigest, decision });
  expect(world.events.findLast(({ reason }) => reason === "Published").message).toContain(
    'pinned by oncall (as claimed): "a crash"',
  );
  await edit({ decision });
  await edit({ pinnedDigest, decision });
  expect(world.status("c").revision.publication).toEqual({ how: "Pin" });
});
