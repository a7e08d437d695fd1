import { expect, test } from "vitest";
import { holdOf, nextServed } from "../../../src/controller/decide/publish.ts";

const served = { digest: "sha256:served", request: "request", findings: 0 };
const HARMFUL = { summary: "packages: 1 removed", harms: ["removes 1 package (etcd)"] };
const HARMLESS = { summary: "bundles: 1 added", harms: [] };
const APPROVED = { approvedDigest: "sha256:proposed" };

test.each([
  ["Automatic publishes a harmful update", { policy: "Automatic" }, {}, undefined],
  ["Manual holds a harmless update", { policy: "Manual" }, { changes: HARMLESS }, "AwaitingApproval"],
  ["Manual holds the first revision", { policy: "Manual" }, { isFirst: true }, "AwaitingApproval"],
  ["Manual publishes what is approved", { policy: "Manual", ...APPROVED }, {}, undefined],
  ["an approval covers no other revision", { policy: "Manual", approvedDigest: served.digest }, {}, "AwaitingApproval"],
  ["an approval does not cover findings", { policy: "Manual", ...APPROVED }, { findings: 1 }, "InvalidCatalog"],
  ["an approval does not lift a pin", { policy: "Manual", ...APPROVED, pinnedDigest: served.digest }, {}, "Pinned"],
  ["Guarded holds a harmful update", { policy: "Guarded" }, {}, "AwaitingApproval"],
  ["Guarded holds what it cannot compare", { policy: "Guarded" }, { changes: undefined }, "AwaitingApproval"],
  ["Guarded publishes a harmless update", { policy: "Guarded" }, { changes: HARMLESS }, undefined],
  ["Guarded publishes a harmful update that is approved", { policy: "Guarded", ...APPROVED }, {}, undefined],
])("%s", (_, publish, { isFirst, findings = 0, ...rest }, reason) => {
  const proposed = { ...served, digest: "sha256:proposed", findings };
  const status = { revision: isFirst ? undefined : served, proposed };
  const facts = { spec: { validation: "Strict", publish }, request: "request", changes: HARMFUL, ...rest };
  expect(holdOf(proposed, status, facts)?.reason).toBe(reason);
  expect(nextServed(status, facts)).toBe(reason ? undefined : proposed);
});
