import { expect, test } from "vitest";
import { heldFor } from "../../../src/guard/move.ts";
import { offeringByRule } from "../../../src/guard/offering.ts";

const digest = "sha256:served";
const offering = { digest, replaces: "theirs", message: "kept from OLM", harm: { names: ["e"], labels: {} } };
const status = { observedGeneration: 1, revision: { digest }, offering };

test("an approval clears a revision that is kept from OLM also while the cluster cannot be read", () => {
  const catalog = { metadata: { generation: 2 }, spec: { olm: {}, publish: { approvedDigest: digest } }, status };
  expect(offeringByRule(catalog, digest, { kind: "unknown" }, false)).toEqual({
    digest,
    replaces: "theirs",
    approved: true,
  });
});

test("a newer revision answers for the harm that keeps the served one from OLM", () => {
  expect(heldFor(status, "sha256:newer")).toEqual(["e"]);
});
