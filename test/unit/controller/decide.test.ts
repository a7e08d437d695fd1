// The reconciler's rules, as tables over its pure functions.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { catalogSpec } from "../../../src/api/spec.ts";
import { catalogStatus } from "../../../src/api/status.ts";
import { withFilters } from "../../../src/api/shared-filters.ts";
import { bounded, MAX_STATUS_BYTES } from "../../../src/controller/decide/bounds.ts";
import { withConditions } from "../../../src/controller/decide/conditions.ts";
import { decide } from "../../../src/controller/decide/decide.ts";
import { decideFetch, keyOf } from "../../../src/controller/decide/fetch.ts";
import { changesKey, copyKey } from "../../../src/controller/decide/observed.ts";
import { decideRestore } from "../../../src/controller/decide/restore.ts";
import { digestOf } from "../../support/catalogs.ts";

const NOW = Date.parse("2026-01-01T00:00:00Z");
const [JUST_NOW, LONG_AGO] = [NOW, NOW - 3_600_000].map((time) => new Date(time).toISOString());
const sources = { identity: (exact) => exact, describe: () => "the image", references: () => [], runsIn: () => "job" };
const exactOf = (name) => ({ type: "image", image: { ref: `registry.example/c@${digestOf(name)}` } });
const request = { hash: "request", inputs: "inputs", basis: "basis", source: exactOf("any") };
const resolution = { request: "request", inputs: "inputs", basis: "basis" };
const recipeOf = (name) => ({
  key: keyOf(exactOf(name), request, sources),
  resolvedSource: exactOf(name),
  request: "request",
});
const summaryOf = (name) => ({ digest: digestOf(name), packages: 1, bundles: 1, bytes: 1, findings: 0 });
const revisionOf = (name) => ({ ...summaryOf(name), ...recipeOf(name), url: "", publishedAt: LONG_AGO });
const specOf = (fields) => catalogSpec.parse({ source: exactOf("any"), ...fields });
const [OLD, NEW] = ["old", "new"].map(revisionOf);

const attemptFacts = { nameOf: ({ number }) => `job-${number}`, credentialsOf: () => "first", now: NOW };
const running = (name) => ({ ...recipeOf(name), number: 1, job: "job-1", credentials: "first" });
const failure = (reason, retry = "withBackoff") => ({ reason, message: reason, retry });
const failedAt = (time, why) => ({ ...running("new"), failure: why, failures: 1, failedAt: time });
const ended = (name) => ({ name: "job-1", key: recipeOf(name).key, result: { revision: summaryOf(name), hints: [] } });

describe("decideFetch", () => {
  const found = { resolution: { exact: exactOf("new"), at: NOW } };
  const rotated = { credentialsOf: () => "second" };
  test.each([
    ["a new exact source gets a Job", undefined, found, { job: "job-1" }],
    [
      "a kept revision needs none",
      undefined,
      { resolution: { exact: exactOf("old"), at: NOW } },
      { proposed: OLD.digest },
    ],
    ["an upload is proposed", running("new"), { job: ended("new") }, { job: "job-1", proposed: NEW.digest }],
    [
      "a failure is noted",
      running("new"),
      { job: { name: "job-1", failure: failure("NotFound") } },
      { job: "job-1", failedAt: JUST_NOW },
    ],
    ["a backoff is waited for", failedAt(JUST_NOW, failure("NotFound")), found, { job: "job-1", failedAt: JUST_NOW }],
    ["and then another Job follows", failedAt(LONG_AGO, failure("NotFound")), found, { job: "job-2" }],
    [
      "but not where no retry can help",
      failedAt(LONG_AGO, failure("InvalidSource", "onChange")),
      found,
      { job: "job-1", failedAt: LONG_AGO },
    ],
    ["new credentials leave a running Job alone", running("new"), rotated, { job: "job-1" }],
    ["and retry a failed one at once", failedAt(JUST_NOW, failure("Unauthorized")), rotated, { job: "job-2" }],
    ["suspend ends the Job", running("new"), { suspended: true }, {}],
  ])("%s", (_, before, facts, expected) => {
    const { attempt, proposed } = decideFetch(
      { revision: OLD, resolution, attempt: before },
      { ...attemptFacts, request, sources, ...facts },
    );
    expect({ job: attempt.job, failedAt: attempt.failedAt, proposed: proposed?.digest }).toEqual(expected);
  });
});

describe("decideRestore", () => {
  const gone = { job: { name: "job-1", failure: failure("NotFound", "onChange") } };
  test.each([
    ["a missing revision gets a Job", undefined, {}, { job: "job-1" }],
    ["the same digest ends it", running("old"), { job: ended("old") }, {}],
    [
      "what the source lacks may be replaced, but is still retried",
      running("old"),
      gone,
      { job: "job-1", retry: "withBackoff", lost: OLD.digest },
    ],
    [
      "a pin is never given up",
      running("old"),
      { ...gone, pinnedDigest: OLD.digest },
      { job: "job-1", retry: "withBackoff" },
    ],
    [
      "nor is what an unreachable replica may have",
      running("old"),
      { ...gone, copyOf: () => "unknown" },
      { job: "job-1", retry: "withBackoff" },
    ],
  ])("%s", (_, before, facts, expected) => {
    const all = { ...attemptFacts, retryBy: NOW, copyOf: () => "absent", ...facts };
    const { restore, lost, revision } = decideRestore({ revision: OLD, restore: before }, [OLD], all);
    expect({ job: restore?.job, retry: restore?.failure?.retry, lost, revision }).toEqual({
      ...expected,
      revision: OLD,
    });
  });
});

describe("withConditions", () => {
  const done = { ...running("old"), digest: OLD.digest };
  const held = { ...NEW, reason: "AwaitingApproval", message: "held" };
  test.each([
    ["nothing yet", {}, {}, "Pending UnpackPending NothingPublished UnpackPending"],
    ["a Job runs", { attempt: running("new") }, {}, "Unpacking Unpacking NothingPublished Unpacking"],
    ["all is well", { revision: OLD, attempt: done }, {}, "Unpacked Serving Available UnpackSuccessful"],
    [
      "an update is held",
      { revision: OLD, proposed: held, attempt: done },
      {},
      "Unpacked Serving Available UnpackSuccessful",
    ],
    [
      "the first is held",
      { proposed: held, attempt: done },
      {},
      "Unpacked AwaitingApproval NothingPublished UnpackSuccessful AwaitingApproval",
    ],
    [
      "an update fails",
      { revision: OLD, attempt: failedAt(JUST_NOW, failure("NotFound")) },
      {},
      "Failing NotFound Available UnpackFailed",
    ],
    [
      "no copy is left",
      { revision: OLD, attempt: done },
      { serving: false },
      "Unpacked Restoring Restoring UnpackSuccessful",
    ],
    [
      "the status cannot be saved",
      { revision: OLD, attempt: done },
      { isUnsaved: true },
      "Failing StorageFull Available UnpackSuccessful",
    ],
    [
      "OLM has only the revision before",
      { revision: OLD, attempt: done },
      { spec: specOf({ olm: {} }), mirror: { holds: true, reason: "Offered", digest: NEW.digest } },
      "Unpacked Serving Available UnpackSuccessful Pending",
    ],
  ])("when %s", (_, status, facts, expected) => {
    const { phase, conditions } = withConditions(status, {
      spec: specOf(),
      request,
      serving: true,
      unpack: "running",
      now: NOW,
      ...facts,
    });
    expect([phase, ...conditions.map(({ reason }) => reason)].join(" ")).toBe(expected);
  });
});

describe("decide, when a Job has uploaded", () => {
  const replication = (outcome) => ({ transferred: { replications: new Map([[copyKey(NEW), outcome]]) } });
  const replicated = replication({});
  const assessed = (verdicts, pendingSince) => ({
    ...replicated,
    assessed: { standing: { kind: "offered" }, verdicts: new Map(verdicts), pendingSince },
  });
  const impact = (kind, harmed = []) => assessed([[changesKey(OLD, NEW), { kind, affected: ["e"], harmed, why: "" }]]);
  const GUARDED = { policy: "Guarded" };
  function observed(publish, facts) {
    const base = {
      catalog: {
        metadata: { name: "c", uid: "uid", generation: 1 },
        spec: specOf({ publish }),
        status: { revision: OLD, resolution, attempt: running("new") },
      },
      request,
      resolving: {},
      jobs: [ended("new")],
      templates: {},
      install: { pullSecrets: [] },
      copies: new Map([OLD, NEW].map((revision) => [copyKey(revision), "here"])),
      changes: new Map([[changesKey(OLD, NEW), { summary: "", removals: [] }]]),
      toFetch: [],
      earlierToFetch: [],
      transferred: { replications: new Map() },
      assessed: { standing: { kind: "withoutOlm" }, always: { kind: "notOffered" }, verdicts: new Map() },
      images: new Map(),
      address: { url: "https://service" },
    };
    return { ...base, sources, now: NOW, ...facts };
  }
  test.each([
    ["a second copy comes first", {}, {}, [OLD.digest, "replicate"]],
    ["and then one write publishes it", {}, replicated, [NEW.digest, "writeStatus"]],
    [
      "a replica's failure holds it",
      {},
      replication({ failure: failure("ReplicationFailed") }),
      [OLD.digest, "writeStatus"],
    ],
    ["a copy that a peer may have is waited for", {}, { toFetch: [NEW] }, [OLD.digest, "fetchCopy"]],
    ["Guarded waits a moment for the impact", GUARDED, assessed([]), [OLD.digest]],
    ["and then says that it is not known", GUARDED, assessed([], NOW - 5000), [OLD.digest, "writeStatus"]],
    ["it lets an upgrade out", GUARDED, impact("harmless"), [NEW.digest, "publishToOlm"]],
    ["but not harm", GUARDED, impact("harmful", ["e"]), [OLD.digest, "writeStatus"]],
    ["nor what is not known", GUARDED, impact("unknown"), [OLD.digest, "writeStatus"]],
    ["unless it is approved", { ...GUARDED, approvedDigest: NEW.digest }, assessed([]), [NEW.digest, "publishToOlm"]],
  ])("%s", (_, publish, facts, expected) => {
    const { status, actions } = decide(observed(publish, facts));
    const kinds = actions
      .map(({ kind }) => kind)
      .filter((kind) => !["resolve", "assess", "follow", "forgetTransfers"].includes(kind));
    expect([status.revision.digest, ...kinds]).toEqual(expected);
  });
});

test("any status fits the schema and etcd, and gives each kept revision its filter back", () => {
  const text = fc
    .tuple(fc.string({ unit: "binary", minLength: 1 }), fc.nat(3000))
    .map(([part, times]) => part.repeat(times));
  const filterOf = (seed) => ({
    include: Array.from({ length: 256 }, (_, i) => `${seed}-${i}`.padEnd(100, "x")),
    exclude: Array(256).fill("y".repeat(100)),
  });
  const property = fc.property(text, fc.array(fc.nat(30), { minLength: 22, maxLength: 22 }), (words, seeds) => {
    const [revision, next, ...history] = seeds.map((seed, i) => ({
      ...revisionOf(`${i}`),
      filter: filterOf(seed),
      changes: words,
      firstFindings: words,
      warnings: words,
    }));
    const why = { reason: words, message: words, retry: "onChange" };
    const proposed = {
      ...next,
      reason: "Pinned",
      message: words,
      impact: { affected: 0, harmed: 0, incomplete: { message: words } },
    };
    const attempt = { ...failedAt(JUST_NOW, why), filter: next.filter };
    const whole = {
      observedGeneration: 1,
      revision,
      proposed,
      history,
      attempt,
      restore: attempt,
      resolution: { ...resolution, failure: why },
    };
    const spec = specOf({ publish: { pinnedDigest: history.at(-1).digest } });
    const status = bounded(withConditions(whole, { spec, generation: 1, request, source: words, now: NOW }), spec);
    expect(catalogStatus.safeParse(status).error).toBeUndefined();
    expect(Buffer.byteLength(JSON.stringify(status))).toBeLessThanOrEqual(MAX_STATUS_BYTES);
    const kept = withFilters(status).history;
    expect(kept.at(-1).digest).toBe(spec.publish.pinnedDigest);
    expect(kept.map(({ filter }) => filter.include[0])).toEqual(
      kept.map(({ key }) => history.find((it) => it.key === key).filter.include[0]),
    );
  });
  fc.assert(property, { seed: 13, numRuns: 25 });
});
