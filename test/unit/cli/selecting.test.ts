import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { canonicalLines, temporaryDirectory } from "../../support/catalogs.ts";
import { recordsOf, runPlugin } from "../../support/plugin.ts";

function fileOf(content) {
  const path = join(temporaryDirectory(), "file");
  writeFileSync(path, content);
  return path;
}

const records = recordsOf({ a: ["1.0.0", "1.1.0", "2.0.0"], b: ["1.0.0", "1.1.0"] });
records[4].properties.push({ type: "olm.package.required", value: { packageName: "b", versionRange: ">=1.0.0" } });
records[2].relatedImages.push({ image: "registry.example/tagged:v1" });
const source = fileOf(canonicalLines(records));
const run = (...args) => runPlugin(args);
const imageSet = (...operators) => dump({ kind: "ImageSetConfiguration", mirror: { operators } });
const packages = { include: ["a"], select: [{ name: "a", maxVersion: "1" }] };

test.each([
  ["packages", dump({ packages }), "a.v1.0.0 a.v1.1.0"],
  ["packages, saved on Windows", `\uFEFF${dump({ packages }).replaceAll("\n", "\r\n")}`, "a.v1.0.0 a.v1.1.0"],
  [
    "a Catalog beside its Secret",
    `kind: Secret\n---\n${dump({ kind: "Catalog", spec: { packages } })}`,
    "a.v1.0.0 a.v1.1.0",
  ],
  ["the only entry of an image set", imageSet({ catalog: "other" }), "a.v2.0.0 b.v1.1.0"],
  [
    "the SOURCE's entry",
    imageSet({ catalog: "other" }, { catalog: `oci://${source}`, full: true, packages: [{ name: "b" }] }),
    "b.v1.0.0 b.v1.1.0",
  ],
  [
    "an entry with bounds",
    imageSet({ catalog: source, packages: [{ name: "a", minVersion: "1.1" }, { name: "b" }] }),
    "a.v1.1.0 a.v2.0.0 b.v1.1.0",
  ],
])("--filter takes %s", async (_, text, bundles) => {
  const { stdout, code } = await run("unpack", source, "--filter", fileOf(text));
  const kept = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ image }) => image);
  expect([code, kept.map(({ name }) => name).join(" ")]).toEqual([0, bundles]);
});

test.each([
  ["packages: {select: [{name: a, maxVersion: 1.10}]}", "must be in quotes"],
  ["include: [a]", "packages: at its top level"],
  ["packages: {includes: [a]}", "includes"],
  [imageSet({ catalog: "one" }, { catalog: "two" }), '"one", "two"'],
  ["packages: {select: [{name: a, minVersion: '1', channels: [{name: stable, maxVersion: '2'}]}]}", "not on both"],
])("--filter refuses %s", async (text, message) => {
  const result = await run("validate", source, "--filter", fileOf(text));
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("images lists each reference once, in order, and counts the loose ones", async () => {
  const { stdout, stderr } = await run("images", source);
  const all = records.flatMap(({ relatedImages = [] }) => relatedImages.map(({ image }) => image));
  expect(stdout).toBe(`${all.sort((a, b) => (a < b ? -1 : 1)).join("\n")}\n`);
  expect(stderr).toContain("1 reference with a tag and no digest");
});

test("images --since lists only what is new, with its users", async () => {
  const older = fileOf(canonicalLines(records.slice(0, 5)));
  const { images } = JSON.parse((await run("images", source, "--since", older, "-o", "json")).stdout);
  expect(images.flatMap(({ bundles }) => bundles).sort()).toEqual(["b.v1.0.0", "b.v1.1.0"]);
});

test.each([
  [["widget"], ["a", "b"]],
  [["--provides", "Widget.b.example.com"], ["b"]],
  [["--provides", "operator"], []],
])("search %j --source finds %j", async (args, names) => {
  const { stdout } = await run("search", ...args, "--source", source, "-o", "json");
  expect(JSON.parse(stdout).packages.map(({ name }) => name)).toEqual(names);
});

test("show --source says which version OLM v1 would refuse, and why", async () => {
  const { stdout } = await run("show", "a", "--source", source);
  expect(stdout.split("\n").filter((line) => line.includes("refuse"))).toEqual([
    expect.stringMatching(/2\.0\.0.*olm\.package\.required/),
  ]);
});
