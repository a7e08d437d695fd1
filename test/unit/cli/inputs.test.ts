// Catalogs as people really have them.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { digestOf, packageLines, temporaryDirectory } from "../../support/catalogs.ts";
import { fakeRegistry } from "../../support/fake-registry.ts";
import { runPlugin } from "../../support/plugin.ts";
import { buildImage } from "../../support/registry.ts";
import { startWebServer } from "../../support/sources.ts";
import { hasTools, toolPath } from "../../support/tools.ts";

const SEVEN_RECORDS = "sha256:d5035dcfddbd3bf8559e46ac0191dc182b618e7c13ef67123472d172c3c05c2d";
const input = (name) => join(import.meta.dirname, "../../fixtures/inputs", name);
const run = (...args) => runPlugin(args);
const digestFrom = async (...args) => run("unpack", ...args).then(({ stdout, stderr }) => stderr || digestOf(stdout));

function folderOf(files) {
  const root = temporaryDirectory();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

test.each([
  [input("oci-layout")],
  [`oci:${input("oci-layout")}:v1`],
  [`oci://${input("oci-layout")}`],
  [input("oci-archive.tar")],
  [input("top-folder.tar.gz"), "--directory=catalog"],
])("%s is read", async (...args) => {
  expect(await digestFrom(...args)).toBe(SEVEN_RECORDS);
});

test("a saved image is read as a download", async () => {
  const web = await startWebServer((_, response) => response.end(readFileSync(input("oci-archive.tar"))));
  onTestFinished(() => web.stop());
  expect(await digestFrom(`${web.url}/image`)).toBe(SEVEN_RECORDS);
});

test.each(["docker://", "oci://"])("a reference may begin with %s", async (transport) => {
  const { spec } = await fakeRegistry({ image: await buildImage({ layers: [{ "configs/a": packageLines("a") }] }) });
  expect(await digestFrom(transport + spec.ref, "--plain-http")).toBe(digestOf(packageLines("a")));
});

describe.skipIf(!hasTools("skopeo"))("what skopeo saves", () => {
  const save = (target) =>
    execFileSync(toolPath("skopeo"), ["--insecure-policy", "copy", `oci:${input("oci-layout")}`, target]);

  test.each(["docker-archive", "oci-archive", "dir"])("as %s is read, with and without its transport", async (form) => {
    const path = join(temporaryDirectory(), "saved");
    save(`${form}:${path}`);
    expect([await digestFrom(path), await digestFrom(`${form}:${path}`)]).toEqual([SEVEN_RECORDS, SEVEN_RECORDS]);
  });

  test("of several images, one must be chosen", async () => {
    const path = temporaryDirectory();
    for (const name of ["one", "two"]) save(`oci:${path}:${name}`);
    expect(await digestFrom(path)).toMatch(/several images: "one", "two"; choose one with --image/);
    expect(await digestFrom(path, "--image=two")).toBe(SEVEN_RECORDS);
  });
});

test("an archive that only begins like a saved image is read as files", async () => {
  const root = folderOf({ "index.json": packageLines("a"), "more.json": packageLines("b") });
  const tar = join(temporaryDirectory(), "catalog.tar");
  execFileSync("tar", ["-cf", tar, "-C", root, "index.json", "more.json"]);
  expect(await digestFrom(tar)).toBe(digestOf(packageLines("a") + packageLines("b")));
});

test("what macOS and git leave behind is skipped", async () => {
  const checkout = folderOf({
    "a/c.json": packageLines("a"),
    ".git/HEAD": "ref: x",
    "a/._c.json": "\0",
    ".DS_Store": "\0",
  });
  expect(await digestFrom(checkout)).toBe(digestOf(packageLines("a")));
  expect((await run("validate", input("macos.tar.gz"), "--directory=catalog")).code).toBe(0);
});

const withReadme = () => {
  const root = folderOf({ "README.md": "# Catalogs\n\nOne: for: each version." });
  cpSync(input("several-versions"), root, { recursive: true });
  return root;
};
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12\n`;

test.each([
  ["a repository's root", () => input("repository-root"), /"catalog".*--directory/],
  ["a parent of several catalogs", () => input("several-versions"), /"v4.21", "v4.22".*--directory/],
  ["the same with a README", withReadme, /"v4.21", "v4.22".*--directory/],
  ["a template", () => input("template"), /opm alpha render-template/],
  [
    "a semver template",
    () => folderOf({ t: "Schema: olm.semver\nStable: {Bundles: [{Image: a}]}" }),
    /render-template/,
  ],
  [
    "a template of bare bundles",
    () => folderOf({ t: "schema: olm.bundle\nimage: a\n---\nschema: olm.bundle\nimage: b" }),
    /render-template/,
  ],
  ["a Git LFS pointer", () => folderOf({ "c.json": pointer }), /git lfs pull/],
  ["a git-annex pointer", () => folderOf({ "c.json": "/annex/objects/SHA256E-s12--00.json\n" }), /git annex get/],
  ["a range with a v", () => input("skiprange-v"), /drop the "v"/],
  ["capitals in an image's name", () => input("image-with-capitals"), /not an image reference/],
  ["an IPv6 host", () => input("image-with-ipv6"), /not an image reference/],
])("%s fails once, with its cause and no advice to ignore it", async (_, source, message) => {
  const { code, stdout } = await run("validate", source(), "-o", "json");
  expect([code, JSON.parse(stdout).findings]).toMatchObject([1, [{ message: expect.stringMatching(message) }]]);
  expect(stdout).not.toContain("indexignore");
});

test.each(["icon-as-byte-list", "yaml-escaped-quote", "yaml-line-separator-at-end"])(
  "%s passes, as with opm",
  async (name) => {
    expect(await run("validate", input(name))).toMatchObject({ code: 0 });
  },
);

test.each([
  ["|\n  one\u2028  two\n  three\n", "one\u2028two\nthree\n"],
  ["|-\n  one\n\u2029  two", "one\n\u2029two"],
  ["'one\u2028  two'", "one\u2028two"],
  ['"one \u2028\n  two"', "one\u2028\ntwo"],
  ["one\u0085  two", "one two"],
  ["one\u2028two", "one\u2028two"],
])("the YAML scalar %j is %j", async (scalar, text) => {
  const { stdout } = await run("unpack", folderOf({ c: `schema: note\ntext: ${scalar}` }));
  expect(JSON.parse(stdout).text).toBe(text);
});

test("a catalog with no package, and an output file named json, are warned of", async () => {
  const { code, stderr } = await run("unpack", folderOf({ c: "schema: note" }));
  expect([code, stderr]).toEqual([0, expect.stringContaining("no package")]);
  const failing = await run("unpack", join(temporaryDirectory(), "absent"), "-o", "json");
  expect(failing.stderr).toContain("this writes ./json");
});
