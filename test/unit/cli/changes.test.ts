import { describe, expect, test } from "vitest";
import { listingOf } from "../../../src/api/content.ts";
import { refresh } from "../../../src/cli/remote/refresh.ts";
import { approval, rollback, unpinning } from "../../../src/edit/changes.ts";
import { apply } from "../../../src/edit/apply.ts";

const REFRESH = "catalogd.operatorframework.io/refresh";
const revision = (digits, fields) => ({
  digest: `sha256:${digits.padEnd(64, "0")}`,
  findings: 0,
  resolvedSource: { type: "image", image: { ref: `registry.example/c@sha256:${digits}`, publicKeyDigest: "k" } },
  ...fields,
});
const [A, B, C] = ["aaaa1", "aaaa2", "cccc"].map((digits) => revision(digits));
const catalog = (status, spec, metadata) => ({
  metadata: { name: "c", uid: "1", ...metadata },
  spec: { validation: "Strict", publish: {}, ...spec },
  status,
});
const pinnedToA = catalog({ revision: A, proposed: B, history: [B] }, { publish: { pinnedDigest: A.digest } });

test.each([
  ["give more digits", () => rollback(catalog({ revision: A, history: [B] }), "sha256:aaaa")],
  ["keeps no earlier revision", () => rollback(catalog({ revision: A }), undefined)],
  ["keeps no earlier revision", () => rollback(catalog(pinnedToA.status), undefined)],
  ["is already pinned", () => rollback(pinnedToA, undefined)],
  ["is proposed, not an earlier one", () => rollback(catalog({ revision: A, proposed: C }), C.digest)],
  ["nor pinned", () => rollback(catalog({ revision: A, history: [{ ...B, findings: 1 }] }), undefined)],
  ["is an earlier one", () => approval(catalog({ revision: A, proposed: C, history: [B] }), B.digest)],
  ["is not pinned", () => unpinning(catalog({ revision: A }))],
  ["is suspended", () => refresh(catalog({}, { suspend: true }), "now")],
])("an edit that cannot work is refused: %s", (message, decide) => {
  expect(decide).toThrow(message);
});

test("a rollback keeps a filter that the status has only once", () => {
  const packages = { include: ["a"] };
  const status = { revision: { ...A, key: "a", filter: packages }, history: [{ ...B, sameFilterAs: "a" }] };
  expect(rollback(catalog(status, { packages }), undefined).manifest.lines.spec.packages).toBeUndefined();
  expect(listingOf(catalog(status)).status.history).toEqual([{ ...B, filter: packages }]);
});

test("a rollback's lines hold the exact source, and the filter where it was another", () => {
  const filtered = catalog({ revision: A, history: [B] }, { packages: { exclude: ["x"] } });
  expect(rollback(filtered, undefined).manifest.lines.spec).toEqual({
    source: { type: "image", image: { ref: B.resolvedSource.image.ref } },
    packages: {},
    publish: { pinnedDigest: B.digest },
  });
});

test("an approval waits through a restore, and fails when another revision takes its place", () => {
  const { outcome, stands } = approval(catalog({ revision: A, proposed: B }));
  expect(outcome(catalog({ revision: A, proposed: { ...B, reason: "Restoring" } }))).toBe("waiting");
  expect(outcome(catalog({ revision: A, proposed: C })).failure).toContain("has taken the place");
  expect(stands(catalog({ revision: A, proposed: B }))).toBe(false);
});

test("a refresh takes no earlier answer for its own", () => {
  const { outcome, stands } = refresh(catalog({}, {}, { annotations: { [REFRESH]: "old" } }), "new");
  const asked = (status, value = "new") => catalog(status, {}, { annotations: { [REFRESH]: value } });
  const failed = { conditions: [{ type: "Unpacked", reason: "UnpackFailed", message: "no" }] };
  expect(outcome(asked({ ...failed, lastHandledRefresh: "old" }))).toBe("waiting");
  expect(outcome(asked({ ...failed, lastHandledRefresh: "new", attempt: { failure: {} } }))).toBe("waiting");
  expect(outcome(asked({ ...failed, lastHandledRefresh: "newer" }, "newer"))).toEqual({ failure: "no" });
  expect(stands(asked({}, "old"))).toBe(false);
});

describe("after a conflict", () => {
  const read = catalog({ revision: A, proposed: B });
  function approveWhileItBecomes(newer) {
    const written = [];
    const patch = async (base, change) => (base === newer ? (written.push(change), base) : undefined);
    return { written, done: apply({ get: async () => newer, patch }, read, (now) => approval(now)) };
  }

  test("the patch is sent again if the same revision is proposed", async () => {
    const { written, done } = approveWhileItBecomes(structuredClone(read));
    await done;
    expect(written).toEqual([{ spec: { publish: { approvedDigest: B.digest } } }]);
  });

  test("a revision that arrived meanwhile is not approved", async () => {
    const { written, done } = approveWhileItBecomes(catalog({ revision: A, proposed: C }));
    await expect(done).rejects.toThrow("changed meanwhile");
    expect(written).toEqual([]);
  });
});
