import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { catalogStatus, keptRevisions } from "../../../src/api/status.ts";
import { contentOf, digestOfImage, isHarmful, isInvalid, World } from "./world.ts";

const NAMES = ["one", "two", "three"];
const RUNS = Number(process.env.MODEL_RUNS ?? 40);

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pick = (items, n) => items[n % items.length];
const tagOf = (spec) => spec.source.image.ref.split(":")[1];

function edit(world, name, n) {
  const kept = world.stored.has(name) ? keptRevisions(world.status(name)).map(({ digest }) => digest) : [];
  const digests = [...kept, digestOfImage(world.tags.a + 2)];
  const publish = {
    policy: pick(["Automatic", "Guarded", "Manual"], n >> 1),
    approvedDigest: pick([undefined, ...digests], n >> 4),
    pinnedDigest: pick([undefined, undefined, undefined, pick(digests, n >> 7)], n >> 10),
    historyLimit: pick([0, 1, 3], n >> 12),
  };
  const validation = pick(["Strict", "Strict", "Lenient"], n >> 14);
  const suspend = (n >> 16) % 8 === 7;
  world.apply(name, {
    tag: pick(["a", "b"], n),
    pollInterval: pick([undefined, "1m"], n >> 19),
    publish,
    validation,
    suspend,
  });
}

const onJob = (act) => (world, _name, n) => world.running().length > 0 && act(world, pick(world.running(), n));
const toggle = (fault) => (world, _name, n) => (world.faults[fault] = n % 3 === 0);

const ACTIONS = {
  edit,
  approve(world, name) {
    const { spec, status } = world.stored.get(name) ?? {};
    if (!status?.proposed) return;
    const { source, ...rest } = spec;
    const publish = { ...spec.publish, approvedDigest: status.proposed.digest };
    world.apply(name, { ...rest, tag: tagOf(spec), pollInterval: source.image.pollInterval, publish });
  },
  delete: (world, name, n) => n % 3 === 0 && world.delete(name),
  refresh: (world, name) => world.stored.has(name) && world.refresh(name),
  push: (world, _name, n) => (world.tags[pick(["a", "b"], n)] += 1 + ((n >> 1) % 3)),
  pushAndPrune(world, _name, n) {
    world.deletedImages.add(world.tags[pick(["a", "b"], n)]);
    world.tags[pick(["a", "b"], n)] += 2;
  },
  finishJob: onJob((world, job) => world.finish(job)),
  finishAll: (world) => world.running().forEach((job) => world.finish(job)),
  failJob: onJob((world, job) => world.fail(job, "OutOfMemory")),
  blockJob: onJob((world, job) =>
    world.update(job, { obstacle: { reason: "Unschedulable", message: "no room", retry: "withBackoff" } }),
  ),
  deleteJob: onJob((world, job) => world.deleteJob(job)),
  changeSecret: (world) => world.changeSecret(),
  loseVolume: (world) => world.loseVolume(),
  crash: (world) => world.start(),
  deliver: (world) => world.deliver(),
  ...Object.fromEntries(["registry", "api", "lag", "replica", "slowRegistry"].map((fault) => [fault, toggle(fault)])),
};

/** What is wrong with a write, in the words of the promises. */
function violationsOf(world, catalog, after) {
  const { spec, status: before } = catalog;
  const { policy, approvedDigest, pinnedDigest, historyLimit } = spec.publish;
  const digest = after.revision?.digest;
  const isNew = digest !== undefined && digest !== before.revision?.digest;
  const chosen = digest === approvedDigest || digest === pinnedDigest;
  const holds = (type) => after.conditions.find((condition) => condition.type === type).status === "True";
  const isSoundPin = (kept) => kept.digest === pinnedDigest && !isInvalid(pinnedDigest) && world.holds(catalog, kept);
  const rules = {
    "fits the schema": catalogStatus.safeParse(JSON.parse(JSON.stringify(after).replaceAll(/@\d+/g, ":v1"))).success,
    "publishes only what is stored": !isNew || world.holds(catalog, after.revision),
    "publishes nothing invalid under Strict": !isNew || spec.validation === "Lenient" || !isInvalid(digest),
    "publishes only the pin while there is one": !isNew || !pinnedDigest || digest === pinnedDigest,
    "publishes only what is approved under Manual": !isNew || policy !== "Manual" || chosen,
    "publishes no harm under Guarded":
      !isNew ||
      policy !== "Guarded" ||
      chosen ||
      !(before.revision ?? before.lost) ||
      digest === before.lost ||
      !isHarmful(digest),
    "publishes only this spec's source": !isNew || chosen || contentOf(digest) >= 50 === (tagOf(spec) === "b"),
    "publishes nothing new on one volume": !isNew || digest === pinnedDigest || !world.faults.replica,
    "keeps the last good revision": digest !== undefined || !before.revision || !world.holds(catalog, before.revision),
    "keeps a pinned revision that it holds":
      !keptRevisions(before).some(isSoundPin) || keptRevisions(after).some((kept) => kept.digest === pinnedDigest),
    "says Serving only with a copy":
      holds("Serving") === (digest !== undefined && world.holds(catalog, after.revision)),
    "is Ready only when Serving": !holds("Ready") || holds("Serving"),
    "trims the history": (after.history ?? []).filter((kept) => kept.digest !== pinnedDigest).length <= historyLimit,
    "explains what it holds": !after.proposed || after.proposed.message.length > 0,
  };
  return Object.keys(rules).filter((rule) => !rules[rule]);
}

async function calmDown(world) {
  for (const fault of Object.keys(world.faults)) world.faults[fault] = false;
  world.deliver();
  for (let round = 0; round < 24; round++) {
    await vi.advanceTimersByTimeAsync(40_000);
    for (const job of world.running()) world.finish(job);
  }
  await vi.advanceTimersByTimeAsync(1);
}

function expectSettled(world, catalog) {
  const { spec, status, metadata } = catalog;
  expect(status.observedGeneration).toBe(metadata.generation);
  // What its source no longer has is waited for, as long as it is served or pinned.
  const isAwaited = status.restore?.failure?.reason === "NotFound" && Boolean(status.lost || spec.publish.pinnedDigest);
  const { suspend, source } = spec;
  const isHeld = (revision) => !revision || world.holds(catalog, revision);
  const untrue = Object.entries({
    "no restore is left": isAwaited || !status.restore,
    "the served revision is stored": isAwaited || isHeld(status.revision),
    "the proposed revision is stored": isAwaited || isHeld(status.proposed),
    "it is unpacked": suspend || world.condition(metadata.name, "Unpacked").status === "True",
    "the last attempt is kept":
      suspend || [status.revision?.digest, status.proposed?.digest].includes(status.attempt.digest),
    "a poll found the newest":
      suspend || !source.image.pollInterval || status.attempt.digest === digestOfImage(world.tags[tagOf(spec)]),
  }).filter(([, holds]) => !holds);
  expect(untrue).toEqual([]);
}

async function play(steps) {
  vi.setSystemTime(1_800_000_000_000);
  const world = new World();
  const violations = [];
  world.onWrite = (catalog, status) => violations.push(...violationsOf(world, catalog, status));
  world.start();
  try {
    for (const name of NAMES) world.apply(name, { pollInterval: "1m" });
    for (const [action, name, n, wait] of steps) {
      ACTIONS[action](world, name, n);
      await vi.advanceTimersByTimeAsync(wait);
      expect({ violations, spun: world.spun }).toEqual({ violations: [], spun: false });
      expect(new Set(world.running().map((job) => job.catalog.name)).size).toBeLessThanOrEqual(world.maxJobs);
    }
    await calmDown(world);
    for (const catalog of world.stored.values()) expectSettled(world, catalog);

    for (const name of NAMES) world.apply(name, { validation: "Lenient", pollInterval: "1m" });
    await calmDown(world);
    for (const name of NAMES) {
      expect(world.condition(name, "Ready").status).toBe("True");
      expect(world.status(name).revision.digest).toBe(digestOfImage(world.tags.a));
    }

    const { writes, jobs } = world.counts;
    world.start();
    await vi.advanceTimersByTimeAsync(300_000);
    expect(world.counts).toMatchObject({ writes, jobs });
    expect(world.jobs.size).toBeLessThanOrEqual(NAMES.length);
    expect(violations).toEqual([]);
  } finally {
    world.stop();
    vi.clearAllTimers();
  }
}

test(
  "through random edits, faults and crashes it publishes only what it may, and converges once they stop",
  async () => {
    const likely = ["edit", "edit", "push", "finishAll", "finishAll", "finishAll"];
    const step = fc.tuple(
      fc.constantFrom(...Object.keys(ACTIONS), ...likely),
      fc.constantFrom(...NAMES),
      fc.noBias(fc.nat(2 ** 21)),
      fc.constantFrom(0, 0, 3000, 70_000),
    );
    const steps = fc.array(step, { maxLength: 60, size: "max" });
    await fc.assert(fc.asyncProperty(steps, play), { seed: 6, numRuns: RUNS, endOnFailure: true });
  },
  RUNS * 3000,
);
