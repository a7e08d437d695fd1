import { expect, test } from "vitest";
import { diffGraphs } from "../../../src/fbc/diff/diff.ts";
import { removalsOf, renderDiff, summariseDiff } from "../../../src/fbc/diff/text.ts";
import { packageRecords } from "../../support/catalogs.ts";
import { unpackRecords } from "../../support/pipeline.ts";

const diff = async (from, to) => diffGraphs((await unpackRecords(from)).graphs, (await unpackRecords(to)).graphs);

/** Package `a` with these major versions; `head` is laid over the entry of the last. */
function a(majors, head = {}) {
  const versions = majors.map((major) => `${major}.0.0`);
  const records = packageRecords("a", versions);
  Object.assign(records[1].entries.at(-1), head);
  return records;
}

test("the same records in another order are no change", async () => {
  const result = await diff(a([1, 2]), a([1, 2]).reverse());
  expect(result).toEqual({ packages: { added: [], removed: [], changed: [] } });
  expect([summariseDiff(result), renderDiff(result)]).toEqual(["no package changed", "No package changed.\n"]);
});

test("every kind of change is told", async () => {
  const from = [...a([1, 2]), { ...a([1])[1], name: "old" }, ...packageRecords("gone")];
  const to = [...a([1, 2, 3]), { ...a([1])[1], name: "fast" }, ...packageRecords("new")];
  to[0].defaultChannel = "fast";
  to[2].image = "registry.example/rebuilt";
  const entries = [{ reference: { schema: "olm.channel", name: "stable" }, message: "Use\nfast.\n" }];
  const result = await diff(from, [...to, { schema: "olm.deprecations", package: "a", entries }]);

  expect(renderDiff(result, { detail: true }).split("\n")).toEqual([
    "Packages  1 added, 1 removed, 1 changed",
    "Channels  1 added, 1 removed, 1 changed",
    "Bundles   1 added, 1 changed",
    "",
    "Removed package gone",
    "",
    "Added package new",
    "",
    "Changed package a",
    "  metadata         changed",
    "  default channel  stable -> fast",
    "  head moved       stable: a.v2.0.0 -> a.v3.0.0",
    "  deprecated       stable: Use fast.",
    "  channel added    fast",
    "  channel removed  old",
    "  channel changed  stable",
    "  bundle added     a.v3.0.0",
    "  bundle changed   a.v1.0.0: image, related images",
    "",
  ]);
  expect(removalsOf(result)).toEqual(["removes 1 package (gone)", "removes 1 channel (a/old)"]);
  expect(summariseDiff(result)).toMatch(
    /^packages: 1 added.*1 head moved; 1 default channel changed; 1 new deprecation$/,
  );
});

test.each([
  ["a new head", a([1, 2]), a([1, 2, 3]), []],
  ["pruning what is still replaced", a([1, 2]), a([2], { replaces: "a.v1.0.0" }), []],
  ["pruning what is skipped", a([1, 2]), a([3], { skips: ["a.v1.0.0", "a.v2.0.0"] }), []],
  ["pruning what a skipRange covers", a([1, 2]), a([3], { skipRange: "<3.0.0" }), []],
  ["pruning beyond a skipRange", a([1, 2]), a([3], { skipRange: ">=2.0.0 <3.0.0" }), [1]],
  ["pruning with no way on", a([1, 2]), a([3]), [1, 2]],
  ["withdrawing the head", a([1, 2]), a([1]), [2]],
  ["cutting an edge", a([1, 2]), a([1, 2], { replaces: undefined }), [1]],
  ["forgetting a version pruned earlier", a([2], { replaces: "a.v1.0.0" }), a([2, 3]), [1]],
  ["covering a version pruned earlier", a([2], { replaces: "a.v1.0.0" }), a([3], { skipRange: "<3.0.0" }), []],
  [
    "keeping what had no way before",
    a([1, 2], { replaces: undefined }),
    [...a([1, 2], { skips: ["x"], replaces: undefined })],
    [],
  ],
])("%s strands the right versions", async (_, from, to, majors) => {
  const result = await diff(from, to);
  expect(result.packages.changed[0].stranded).toEqual(
    majors.map((n) => ({ channel: "stable", bundle: `a.v${n}.0.0` })),
  );
  expect(removalsOf(result)).toHaveLength(Math.min(majors.length, 1));
});

test("hundreds of changes fit one screen", async () => {
  const catalog = (first, version) =>
    Array.from({ length: 200 }, (_, i) => packageRecords(`some-long-operator-name-${first + i}`, [version])).flat();
  const lines = renderDiff(await diff(catalog(0, "1.0.0"), catalog(50, "2.0.0"))).split("\n");
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(lines.filter((line) => line.length > 100)).toEqual([]);
  expect(lines).toContain("  and 142 more");
});
