import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isImageReference } from "../../../src/fbc/check/image-reference.ts";
import { RULES } from "../../../src/fbc/check/rules.ts";
import { parseRange } from "../../../src/fbc/versions/range.ts";
import { RangeIndex } from "../../../src/fbc/versions/range-index.ts";
import { parseVersion } from "../../../src/fbc/versions/version.ts";
import { packageRecords } from "../../support/catalogs.ts";
import { unpackRecords } from "../../support/pipeline.ts";

/** Unpacks a valid package of three versions after `change` has had its way with it. */
function unpackAfter(change) {
  const all = packageRecords("a", ["1.0.0", "2.0.0", "3.0.0"]);
  const [pkg, channel, bundle] = all;
  const deprecate = (...entries) => all.push({ schema: "olm.deprecations", package: "a", entries });
  const add = (type, value) => bundle.properties.push({ type, value });
  const identity = bundle.properties[1].value;
  change({ all, pkg, channel, entries: channel.entries, bundle, identity, deprecate, add });
  return unpackRecords(all);
}

const base64 = (text) => Buffer.from(text).toString("base64");
const notice = (schema, name) => ({ reference: { schema, name }, message: "old" });
const release = (c, version, name) => {
  Object.assign(c.identity, { version, release: "1" });
  c.bundle.name = c.entries[0].name = c.entries[1].replaces = name;
};

const BREAKS = [
  ["catalog-empty", (c) => c.all.splice(0)],
  ["record-missing-schema", (c) => c.all.push({ name: "x" })],
  ["record-field-type", (c) => (c.pkg.icon = { base64data: "a b" })],
  ["record-field-type", (c) => (c.entries[0].skips = "a.v0")],
  ["record-field-type", (c) => (c.bundle.relatedImages = [{ Image: 5 }])],
  ["record-field-type", (c) => c.all.push({ schema: "olm.deprecations", package: "a", entries: {} })],
  ["package-missing-name", (c) => c.all.push({ schema: "olm.package", defaultChannel: "s" })],
  ["package-duplicate", (c) => c.all.push(c.pkg)],
  ["package-invalid-name", (c) => c.all.push(...packageRecords("b.c"))],
  ["package-unknown", (c) => c.all.shift()],
  ["package-unknown", (c) => c.all.push({ schema: "olm.deprecations", package: "b" })],
  ["package-missing-default-channel", (c) => delete c.pkg.defaultChannel],
  ["package-unknown-default-channel", (c) => (c.pkg.defaultChannel = "fast")],
  ["package-no-channels", (c) => c.all.splice(1)],
  ["channel-missing-package", (c) => c.all.push({ ...c.channel, package: "" })],
  ["channel-missing-name", (c) => c.all.push({ ...c.channel, name: "" })],
  ["channel-duplicate", (c) => c.all.push(c.channel)],
  ["channel-empty", (c) => c.all.push({ ...c.channel, name: "fast", entries: [] })],
  ["channel-no-head", (c) => (c.entries[0].replaces = "a.v3.0.0")],
  ["channel-multiple-heads", (c) => (c.entries[2] = { name: "a.v3.0.0", skipRange: "<3.0.0" })],
  ["channel-replaces-cycle", (c) => (c.entries[0].replaces = "a.v2.0.0")],
  ["channel-stranded-entry", (c) => (c.entries[2].skips = ["a.v2.0.0"])],
  ["entry-missing-name", (c) => c.all.push({ ...c.channel, name: "fast", entries: [{}] })],
  ["entry-duplicate", (c) => c.entries.push(c.entries[0])],
  ["entry-unknown-bundle", (c) => c.all.pop()],
  ["entry-empty-skip", (c) => (c.entries[2].skips = [""])],
  ["entry-invalid-skip-range", (c) => (c.entries[2].skipRange = "~1.0.0")],
  ["bundle-missing-package", (c) => c.all.push({ ...c.bundle, package: "" })],
  ["bundle-duplicate", (c) => c.all.push(c.bundle)],
  ["bundle-duplicate-version", (c) => (c.identity.version = "2.0.0")],
  ["bundle-in-no-channel", (c) => c.entries.pop()],
  ["bundle-missing-image", (c) => delete c.bundle.image],
  ["bundle-invalid-image", (c) => (c.bundle.image = "registry.example/UPPER")],
  ["bundle-invalid-related-image", (c) => c.bundle.relatedImages.push({ image: "a@sha256:12" })],
  ["bundle-invalid-object", (c) => c.add("olm.bundle.object", { data: "e30" })],
  ["bundle-invalid-object", (c) => c.add("olm.bundle.object", { data: base64("a: [") })],
  ["bundle-invalid-property", (c) => c.add("olm.gvk", { version: 1 })],
  ["bundle-invalid-property", (c) => c.add("olm.package.required", "b")],
  ["bundle-invalid-property", (c) => c.add("olm.channel", { priority: 1.5 })],
  ["bundle-invalid-property", (c) => c.add("olm.csv.metadata", { annotations: { certified: false } })],
  ["bundle-property-missing-value", (c) => c.add("custom")],
  ["bundle-package-property-count", (c) => c.bundle.properties.pop()],
  ["bundle-package-property-count", (c) => c.add("olm.package", c.identity)],
  ["bundle-package-mismatch", (c) => (c.identity.packageName = "b")],
  ["bundle-invalid-version", (c) => (c.identity.version = "1.0")],
  ["bundle-invalid-release", (c) => (c.identity.release = "01")],
  ["bundle-release-name", (c) => (c.identity.release = "1")],
  ["bundle-release-with-build", (c) => release(c, "1.0.0+b", "a-v1.0.0+b-1")],
  ["deprecation-missing-package", (c) => c.all.push({ schema: "olm.deprecations" })],
  ["deprecation-duplicate-record", (c) => [c.deprecate(), c.deprecate()]],
  ["deprecation-invalid-reference", (c) => c.deprecate(notice("other"))],
  ["deprecation-invalid-reference", (c) => c.deprecate(notice("olm.package", "a"))],
  ["deprecation-duplicate-reference", (c) => c.deprecate(notice("olm.package"), notice("olm.package"))],
  ["deprecation-unknown-target", (c) => c.deprecate(notice("olm.channel", "fast"))],
  ["deprecation-missing-message", (c) => c.deprecate({ reference: { schema: "olm.package" } })],
];

test.each(BREAKS)("one fault gives the one finding %s (%#)", async (rule, change) => {
  expect((await unpackAfter(change)).findings.map((finding) => finding.rule)).toEqual([rule]);
});

test.each([
  ["a field in another case", (c) => Object.assign(c.pkg, { defaultChannel: undefined, DefaultChannel: "stable" })],
  ["null for a field or a value", (c) => [(c.pkg.icon = null), c.add("olm.gvk", null)]],
  ["base64 in lines", (c) => (c.pkg.icon = { base64data: "QUJD\nQQ==\n" })],
  [
    "an object in place of an image",
    (c) => [delete c.bundle.image, c.add("olm.bundle.object", { data: base64("a: b") })],
  ],
  ["an empty related image", (c) => c.bundle.relatedImages.push({ image: "" })],
  ["a version that differs in its build", (c) => (c.identity.version = "2.0.0+b")],
  ["a version that differs in its release", (c) => release(c, "2.0.0", "a-v2.0.0-1")],
  ["another schema in an unknown package", (c) => c.all.push({ schema: "custom", package: "b", entries: 1 })],
])("%s is no finding", async (_, change) => {
  expect((await unpackAfter(change)).findings).toEqual([]);
});

test("every finding is reported with its place, and the package is still summarised", async () => {
  const { findings, graphs, summary } = await unpackAfter((c) => {
    c.bundle.image = "A B";
    c.pkg.defaultChannel = "fast";
    delete c.entries[2].replaces;
  });
  expect(findings).toMatchObject([1, 2, 3].map((line) => ({ package: "a", file: "catalog.json", line })));
  expect(graphs[0].channels[0].head).toBe("a.v3.0.0");
  expect(summary).toMatchObject({ packages: 1, bundles: 3, findings: 3 });
});

test("the first findings fit one short line, whatever the catalog holds", async () => {
  const names = Array.from({ length: 9 }, (_, i) => `${"語".repeat(300)}\n${i}`);
  const { firstFindings } = (await unpackRecords(names.flatMap((name) => packageRecords(name)))).summary;
  expect(Buffer.byteLength(firstFindings)).toBeLessThan(1000);
  expect(firstFindings).toMatch(/^catalog\.json:1: [^\n]*; and \d+ more$/);
});

test("the docs list exactly the rules, and each rule of a record has a test", () => {
  const page = readFileSync(new URL("../../../docs/catalog-format.md", import.meta.url), "utf8");
  expect([...page.matchAll(/^\| `([a-z]+(?:-[a-z]+)+)` +\|/gm)].map(([, rule]) => rule)).toEqual(RULES);
  expect(new Set(BREAKS.map(([rule]) => rule))).toEqual(
    new Set(RULES.filter((rule) => !/^(fil|limit|catalog-[ntw])/.test(rule))),
  );
});

test.each([
  [">=1.0.0 <2.0.0", "1.5.0-rc.1", "2.0.0"],
  [">= 1.0.0 < 1.19.0-561-10", "1.18.0", "1.19.0"],
  ["<1.0.0 || >2.0.0 !2.1.0", "2.2.0", "2.1.0"],
  ["1.2.x", "1.2.9", "1.3.0"],
  ["<=1.x", "1.9.0", "2.0.0"],
  [">1.2.x", "1.3.0", "1.2.9"],
])("the range %s holds %s and not %s", (text, inside, outside) => {
  const index = new RangeIndex([{ skipRange: text }]);
  expect([inside, outside].map((version) => index.find(parseVersion(version)) !== undefined)).toEqual([true, false]);
});

test.each(["^1.0.0", ">=1.0", ">=v1.0.0", "*", "|| 1.0.0", ">=1.0.0,<2.0.0", "=>1.0.0"])("%s is no range", (text) => {
  expect(parseRange(text)).toBeUndefined();
});

test("image references follow Docker's grammar", () => {
  const valid = ["busybox", "a/b__c:V1", "Registry.example:5000/a", `localhost/a:b@sha256:${"0".repeat(64)}`];
  const invalid = [
    "a:",
    "Team/a",
    "[::1]:5000/a",
    "https://registry.example/a",
    "a//b",
    "0".repeat(64),
    `r.example/${"a".repeat(256)}`,
  ];
  expect([...valid, ...invalid].filter(isImageReference)).toEqual(valid);
});
