import fc from "fast-check";
import semver from "semver";
import { describe, expect, test } from "vitest";
import { canonicalLines, packageRecords, realCatalog } from "../../support/catalogs.ts";
import { checkDirectory, unpackRecords } from "../../support/pipeline.ts";

/** Each entry is a version, or `[version, replaces, ...skips]`; a plain one replaces the one before. */
function packageOf(channels, defaultChannel = Object.keys(channels)[0]) {
  const nameOf = (version) => version && `a.v${version}`;
  const versionOf = (entry) => [entry].flat()[0];
  const records = Object.entries(channels).map(([name, entries]) => ({
    schema: "olm.channel",
    package: "a",
    name,
    entries: entries.map((entry, i) => {
      const [version, replaces, ...skips] = Array.isArray(entry) ? entry : [entry, versionOf(entries[i - 1])];
      return {
        name: nameOf(version),
        replaces: nameOf(replaces),
        ...(skips.length > 0 && { skips: skips.map(nameOf) }),
      };
    }),
  }));
  const [own, , ...bundles] = packageRecords("a", [...new Set(Object.values(channels).flat().map(versionOf))]);
  return [{ ...own, defaultChannel }, ...records, ...bundles];
}

async function cut(records, selected, rest) {
  const { graphs, findings, text } = await unpackRecords([...records, ...packageRecords("z")], {
    filter: { select: [{ name: "a", ...selected }], ...rest },
  });
  const graph = graphs.find(({ name }) => name === "a");
  const channels = Object.fromEntries(
    (graph?.channels ?? []).map(({ name, entries }) => [
      name,
      entries
        .map((it) => it.name.slice(3))
        .sort()
        .join(" "),
    ]),
  );
  return { channels, rules: findings.map(({ rule }) => rule), graph, findings, text };
}

const LINE = ["2.0.0", "2.3.0-4", "2.4.0", "2.4.9", "2.5.0"];

test.each([
  ["a maximum holds its every patch", LINE, { maxVersion: "2.4" }, "2.0.0 2.3.0-4 2.4.0 2.4.9", []],
  ["a prerelease is within bounds", LINE, { minVersion: "2.1.0", maxVersion: "2.4.0" }, "2.3.0-4 2.4.0", []],
  [
    "nothing above a maximum stays to save the graph",
    ["1.0.0", ["2.0.0", undefined], ["3.0.0", "1.0.0", "2.0.0"]],
    { maxVersion: "2.0.0" },
    "1.0.0",
    ["filter-drops-stranded"],
  ],
  [
    "what the chain needs below a minimum stays",
    ["2.0.0", "1.0.0", "3.0.0"],
    { minVersion: "2" },
    "1.0.0 2.0.0 3.0.0",
    ["filter-keeps-older"],
  ],
  ["bounds may leave nothing", LINE, { minVersion: "9" }, undefined, Array(2).fill("filter-leaves-nothing")],
])("%s", async (_, stable, bounds, kept, rules) => {
  expect(await cut(packageOf({ stable }), bounds)).toMatchObject({ channels: kept ? { stable: kept } : {}, rules });
});

test("headsOnly spares a package that has bounds", async () => {
  const records = packageOf({ stable: LINE });
  expect((await cut(records, {}, { headsOnly: true })).channels).toEqual({ stable: "2.5.0" });
  expect((await cut(records, { minVersion: "2.4.9" }, { headsOnly: true })).channels).toEqual({
    stable: "2.4.9 2.5.0",
  });
});

test("a default channel that is cut passes to the only one left, and otherwise must be named", async () => {
  const records = packageOf({ old: ["1.0.0"], stable: ["2.0.0"], fast: ["3.0.0"] });
  const channels = [{ name: "stable" }, { name: "fast" }];
  expect((await cut(records, { channels: channels.slice(1) })).graph.defaultChannel).toBe("fast");
  expect((await cut(records, { channels })).rules).toEqual(["filter-needs-default-channel"]);
  expect(await cut(records, { channels, defaultChannel: "stable" })).toMatchObject({
    rules: [],
    graph: { defaultChannel: "stable" },
  });
});

test("an unknown package or channel is a warning that names what exists", async () => {
  const records = packageOf({ stable: LINE });
  const messageOf = async (selected) =>
    (await cut(records, selected)).findings.find((it) => it.severity === "warning").message;
  expect(await messageOf({ name: "b" })).toMatch(/"b".*"a"/);
  expect(await messageOf({ channels: [{ name: "stable" }, { name: "stabel" }] })).toMatch(/"stabel".*"stable"/);
});

test("deprecations of what is gone go too, and other records keep their bytes and order", async () => {
  const entries = ["2.0.0", "2.5.0"].map((it) => ({
    reference: { schema: "olm.bundle", name: `a.v${it}` },
    message: it,
  }));
  const others = [{ schema: "note", package: "a", text: "é" }, ...packageRecords("b")];
  const records = [...packageOf({ stable: LINE }), { schema: "olm.deprecations", package: "a", entries }, ...others];
  const { text, graph } = await cut(records, { maxVersion: "2.4" });
  expect(graph.deprecations.map(({ name }) => name)).toEqual(["a.v2.0.0"]);
  expect(text).toContain(canonicalLines(others));
});

test("a valid catalog stays valid, with no new edge and nothing above the maximum", async () => {
  const channel = fc.uniqueArray(fc.tuple(fc.nat(11), fc.boolean()), {
    minLength: 1,
    maxLength: 9,
    selector: ([n]) => n,
  });
  const bound = fc.option(
    fc.nat(11).map((n) => `1.${n}.0`),
    { nil: undefined },
  );
  const entriesOf = (steps) => {
    let [last, skipped] = [undefined, []];
    return steps.map(([n, isSkipped], i) => {
      const version = `1.${n}.0`;
      if (isSkipped && i < steps.length - 1) return (skipped.push(version), [version, last]);
      const entry = [version, last, ...skipped];
      [last, skipped] = [version, []];
      return entry;
    });
  };
  const property = fc.asyncProperty(
    channel,
    channel,
    bound,
    bound,
    fc.boolean(),
    async (one, two, minVersion, maxVersion, headsOnly) => {
      const records = packageOf({ stable: entriesOf(one), fast: entriesOf(two) });
      fc.pre((await cut(records, {})).findings.length === 0);
      const { findings, graph } = await cut(records, { minVersion, maxVersion }, { headsOnly });
      const written = records.flatMap(({ entries = [] }) => entries).map((entry) => canonicalLines([entry]));
      const kept = graph?.channels.flatMap(({ entries }) => entries) ?? [];
      expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
      expect(kept.filter((entry) => !written.includes(canonicalLines([entry])))).toEqual([]);
      expect((graph?.bundles ?? []).filter(({ version }) => maxVersion && semver.gt(version, maxVersion))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 150 });
});

describe.runIf(process.env.CATALOG_DATA)("a real catalog", () => {
  test("stays valid when each package is cut at its middle version, from either side", async () => {
    const { directory } = realCatalog("newest-yaml");
    const bundlesOf = (packages) => packages.flatMap(({ bundles }) => bundles).length;
    const { graphs } = await checkDirectory(directory);
    for (const bound of ["minVersion", "maxVersion"]) {
      const select = graphs.map(({ name, bundles }) => ({ name, [bound]: bundles[bundles.length >> 1].version }));
      const { findings, graphs: kept } = await checkDirectory(directory, { select });
      const errors = findings.filter(
        ({ severity, rule }) => severity === "error" && rule !== "filter-needs-default-channel",
      );
      expect(errors).toEqual([]);
      expect(bundlesOf(kept)).toBeLessThan(bundlesOf(graphs) * 0.8);
    }
  });
});
