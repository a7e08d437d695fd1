import { expect, test } from "vitest";
import { compileGlob } from "../../../src/fbc/filter/glob.ts";
import { IgnoreRules } from "../../../src/fbc/read/index-ignore.ts";
import { canonicalLines, packageRecords } from "../../support/catalogs.ts";
import { unpackRecords } from "../../support/pipeline.ts";

const note = { schema: "example.note" };
const packages = (...names) => names.flatMap((name) => packageRecords(name));

test.each([
  [{ include: ["cert-*"] }, ["cert-a", "cert-b"]],
  [{ exclude: ["cert-?"] }, ["etcd"]],
  [{ include: ["cert-*", "etcd"], exclude: ["cert-b"] }, ["cert-a", "etcd"]],
  [{ include: [] }, ["cert-a", "cert-b", "etcd"]],
])("%j keeps %j and the records of no package", async (filter, kept) => {
  const { text, findings } = await unpackRecords([note, ...packages("cert-a", "cert-b", "etcd")], { filter });
  expect(text).toBe(canonicalLines([note, ...packages(...kept)]));
  expect(findings).toEqual([]);
});

test("excluding a broken package fixes the catalog, even when its names are refused", async () => {
  const broken = [...packages("b", "b"), { schema: "olm.channel", package: "b", name: 4.1 }];
  expect((await unpackRecords([...packages("a"), ...broken], { filter: { exclude: ["b"] } })).findings).toEqual([]);
});

test("a name that matches nothing is a warning and not counted", async () => {
  const { summary } = await unpackRecords(packages("a"), { filter: { include: ["a", "b*"], exclude: ["c"] } });
  expect(summary.findings).toBe(0);
  expect(summary.warnings).toMatch(/^include has "b\*", which matches no package .*; exclude has "c"/);
});

const widget = { group: "b.example.com", kind: "Widget", version: "v1" };

function unpackRequiring(type, value, others = []) {
  const records = packages("a", "b");
  records[2].properties.push({ type, value });
  return unpackRecords([...records, ...others], { filter: { exclude: ["b"] } });
}

test.each([
  ["olm.package.required", { packageName: "b", versionRange: ">=1.0.0" }],
  ["olm.gvk.required", widget],
  ["olm.constraint", { all: { constraints: [{ package: { packageName: "b" } }] } }],
])("an %s that only a dropped package meets is a warning", async (type, value) => {
  expect((await unpackRequiring(type, value)).findings).toMatchObject([
    {
      rule: "filter-drops-dependency",
      severity: "warning",
      package: "a",
      line: 3,
      message: expect.stringMatching(/"b"/),
    },
  ]);
});

test("an API that a kept package provides too, or a package that was never there, is no warning", async () => {
  const provider = packages("c");
  provider[2].properties.push({ type: "olm.gvk", value: widget });
  expect((await unpackRequiring("olm.gvk.required", widget, provider)).findings).toEqual([]);
  expect((await unpackRequiring("olm.package.required", { packageName: "z" })).findings).toEqual([]);
});

test.each([
  ["[a-c]?", "b😀", true],
  ["[^a-c]", "b", false],
  ["\\*", "*", true],
  ["[a", "[a", false],
  [`${"*a".repeat(30)}b`, "a".repeat(200), false],
])("the glob %s on %s is %s", (glob, name, matches) => {
  expect(compileGlob(glob)(name)).toBe(matches);
});

test.each([
  ["docs/", "docs", false],
  ["docs/", "a/docs/b", true],
  ["/b", "a/b", false],
  ["a/**/c", "a/c", true],
  ["a/**/c", "a/x/y/c/d", true],
  ["*.MD", "a.md", false],
  ["a\n!*.json", "a/b.json", false],
])("the .indexignore %j on %s is %s", (text, path, ignored) => {
  const rules = new IgnoreRules();
  rules.add(".indexignore", text);
  expect(rules.ignores(path)).toBe(ignored);
});
