import { describe, expect, test } from "vitest";
import { approvalStatus, usedApprovals } from "../../../src/guard/approval.ts";
import { holdOf } from "../../../src/guard/policy.ts";

const served = { digest: "sha256:served", request: "request", findings: 0 };
const NEW = "sha256:proposed";
const APPROVED = { approvedDigest: NEW };
const ADDS = { removals: [] };
const verdict = (kind, fields) => ({ judgement: { kind, affected: ["e"], harmed: [], ...fields } });
const [HARMLESS, HARMFUL, UNKNOWN] = [
  verdict("harmless"),
  verdict("harmful", { harmed: ["e"] }),
  verdict("unknown", { why: "no list" }),
];
const OLM = { olm: { priority: 0 } };
const SPENT = { approval: { used: [NEW], round: 1 } };
const WAITS = "AwaitingApproval";

test.each([
  ["Automatic publishes a harmful update", { policy: "Automatic" }, {}, undefined],
  ["Manual holds a harmless update", { policy: "Manual" }, ADDS, WAITS],
  ["Manual holds the first revision", { policy: "Manual" }, { status: { revision: undefined } }, WAITS],
  ["Manual publishes what is approved", { policy: "Manual", ...APPROVED }, {}, undefined],
  ["an approval covers no other revision", { policy: "Manual", approvedDigest: served.digest }, {}, WAITS],
  ["an approval does not cover findings", { policy: "Manual", ...APPROVED }, { findings: 1 }, "InvalidCatalog"],
  ["an approval does not lift a pin", { policy: "Manual", ...APPROVED, pinnedDigest: served.digest }, {}, "Pinned"],
  ["Guarded holds a harmful update", { policy: "Guarded" }, {}, WAITS],
  ["Guarded holds what it cannot compare", { policy: "Guarded" }, { removals: undefined }, WAITS],
  ["Guarded publishes a harmless update", { policy: "Guarded" }, ADDS, undefined],
  ["Guarded publishes a harmful update that is approved", { policy: "Guarded", ...APPROVED }, {}, undefined],
  ["no policy publishes all that OLM does not get", {}, {}, undefined],
  ["no policy holds harm to an extension", {}, { spec: OLM, ...HARMFUL }, WAITS],
  ["no policy holds what is not known", {}, { spec: OLM, ...UNKNOWN }, WAITS],
  ["no policy lets a package go that nobody runs", {}, { spec: OLM, ...HARMLESS }, undefined],
  ["Automatic stays so with spec.olm", { policy: "Automatic" }, { spec: OLM, ...HARMFUL }, undefined],
  ["a spent approval publishes nothing", APPROVED, { spec: OLM, status: SPENT, ...HARMFUL }, WAITS],
  [
    "a higher round approves anew",
    { ...APPROVED, approvalRound: 2 },
    { spec: OLM, status: SPENT, ...HARMFUL },
    undefined,
  ],
  [
    "a round that was raised for another digest does not",
    { ...APPROVED, approvalRound: 2 },
    { spec: OLM, status: { approval: { used: ["sha256:other", NEW], round: 2 } }, ...HARMFUL },
    WAITS,
  ],
  ["suspend holds a harmless update", {}, { spec: { ...OLM, suspend: true }, ...HARMLESS }, "Suspended"],
  ["suspend holds under Automatic too", { policy: "Automatic" }, { spec: { suspend: true } }, "Suspended"],
  ["suspend does not hold what is approved", APPROVED, { spec: { ...OLM, suspend: true }, ...HARMFUL }, undefined],
])("%s", (_, publish, { findings = 0, spec, status: given, ...rest }, reason) => {
  const proposed = { ...served, digest: NEW, findings };
  const status = { revision: served, proposed, ...given };
  const catalog = { metadata: { generation: 2 }, spec: { validation: "Strict", publish, ...spec }, status };
  const removals = ["removes 1 package (etcd)"];
  const facts = { catalog, request: "request", removals, judgement: { kind: "notOffered" }, now: 0, ...rest };
  expect(holdOf(proposed, status, facts)?.reason).toBe(reason);
});

describe("the status of an approval", () => {
  const proposed = { digest: NEW };
  test.each([
    ["Served", { revision: proposed }],
    ["Pending", { revision: served, proposed, observedGeneration: 0 }],
    ["NotFound", { revision: served, observedGeneration: 0 }],
    ["Spent", { revision: served, ...SPENT }],
    // These have no record, as version 0.2 left them.
    ["Pending", { revision: served, proposed }],
    ["Spent", { revision: served, proposed, history: [proposed] }],
    ["Spent", { revision: served }],
    ["Spent", { revision: served, proposed, history: [proposed], observedGeneration: 0 }],
    ["Pending", { revision: served, proposed, history: [proposed], observedGeneration: 0, offering: {} }],
  ])("is %s for %j", (state, given) => {
    const catalog = {
      metadata: { generation: 1 },
      spec: { publish: APPROVED, ...OLM },
      status: { observedGeneration: 1, ...given },
    };
    expect(approvalStatus(catalog.status, catalog.spec, usedApprovals(catalog)).state).toBe(state);
  });
});
