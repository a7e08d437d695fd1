// Slips in the files that people write. Each must be named, with its line and its fix.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseJobSettings } from "../../../src/kube/jobs/settings.ts";
import { parseRegistriesConf } from "../../../src/registry/mirrors.ts";
import { writeFiles } from "../../support/bundles.ts";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { requiring, withProperty } from "../../support/olm-v0.ts";
import { packageOf } from "../../support/packages.ts";
import { runPlugin } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";

const input = (path) => join(import.meta.dirname, "../../fixtures/inputs", path);
const run = (...args) => runPlugin(args);
const folderOf = (files) => writeFiles(temporaryDirectory(), files);
const fileOf = (text) => join(folderOf({ "f.yaml": text }), "f.yaml");
const catalogOf = (...records) => folderOf({ "c.json": canonicalLines(records.flat()) });
const imageSet = (entry, top = "") =>
  `kind: ImageSetConfiguration\nmirror:\n  operators:\n    - catalog: x\n${entry.replace(/^/gm, "      ")}\n${top}`;
const CATALOG = "apiVersion: catalogd.operatorframework.io/v1beta1\nkind: Catalog\nmetadata: {name: c}\nspec:\n";
const A = packageRecords("a", ["1.0.0", "1.1.0"]);

describe("a filter file", () => {
  test.each([
    [imageSet("package:\n- name: a"), /:5: .*no field "package".*write packages/],
    [imageSet("packages:\n- name: a\n  channel: stable"), /:7: .*no field "channel".*write channels/],
    [imageSet("minVersion: 1.0.0"), /:5: .*it belongs at mirror.operators.packages/],
    [
      imageSet("packages:\n- name: a\n- name: b\n  channels:\n  - name: 4.10"),
      /:9: .*name: must be text; put it in quotes/,
    ],
    [imageSet("packages:\n- a"), /:5: .*must be a mapping/],
    [imageSet("packages:\n- name: a\n  maxVersion: latest"), /:7: .*must be a version/],
    [imageSet("packages:\n- name: a\n- name: a"), /:5: .*a name twice/],
    [imageSet('full: "true"'), /:5: .*true or false; take it out of quotes/],
    [imageSet("full: true", "storageConfig: {local: {path: x}}"), /:6: .*oc-mirror v1; remove it.*v2alpha1/],
    [imageSet("packages:\n- name: a\n  bundles: [{name: a.v1}]"), /:7: .*write minVersion and maxVersion/],
    ["kind: ImagesetConfiguration\nmirror: {}", /:1: .*write ImageSetConfiguration/],
    ["package:\n  include: [a]", /:1: .*write packages/],
    ["packages:\n  includes: [a]", /:2: .*write include/],
    ["packages:\n  include: a", /:2: .*must be a list/],
    [`${CATALOG}  package: {include: [a]}`, /:5: .*write packages/],
    [`${CATALOG}  include: [a]`, /:5: .*it belongs at spec.packages.include/],
  ])("%j is refused", async (text, message) => {
    const { code, stdout, stderr } = await run("images", catalogOf(A), "--filter", fileOf(text));
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(message)]);
  });

  test("oc-mirror's other keys are allowed, and an empty bound is none", async () => {
    const entry =
      'full: true\ntargetTag: v1\nskipDependencies: true\npackages:\n- name: a\n  minVersion: ""\n  maxVersion:';
    const filter = fileOf(imageSet(entry, "  additionalImages: [{name: x}]\narchiveSize: 4"));
    expect(await run("images", catalogOf(A), "--filter", filter)).toEqual(await run("images", catalogOf(A)));
  });

  test("the sample with a mistyped key lists nothing", async () => {
    const failed = await run("images", input("imageset-typo/catalog"), "--filter", input("imageset-typo/typo.yaml"));
    expect(failed).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/:6: .*"package".*packages/) });
  });

  test("--filter-catalog chooses among several entries, by catalog or targetCatalog", async () => {
    const packagesOf = async (file, ...flags) => {
      const args = [input("imageset-several/catalog"), "--filter", input(`imageset-several/${file}`), ...flags];
      const { stdout, stderr } = await run("images", ...args, "-o", "json");
      return stdout ? [...new Set(JSON.parse(stdout).images.flatMap(({ packages }) => packages))] : stderr;
    };
    expect(await packagesOf("imageset.yaml")).toMatch(/--filter-catalog: "registry.example\/vendor\/index:v4.18", /);
    expect(await packagesOf("imageset.yaml", "--filter-catalog=registry.example/vendor/index:v4.18")).toEqual(["gpu"]);
    expect(await packagesOf("twice.yaml", "--filter-catalog=./catalog")).toContain('"team-a/index", "team-b/index"');
    expect(await packagesOf("twice.yaml", "--filter-catalog=team-b/index")).toEqual(["other"]);
    expect(await packagesOf("twice.yaml", "--filter-catalog=absent")).toContain('no single entry for "absent"');
    expect((await run("images", catalogOf(A), "--filter-catalog=x")).stderr).toContain("give one with --filter");
  });

  test("a cut default channel is told in the file's own words", async () => {
    const [catalog, filter] = ["catalog", "imageset.yaml"].map((name) => input(`imageset-default-channel/${name}`));
    const { stderr } = await run("images", catalog, "--filter", filter);
    expect(stderr).toMatch(/default channel .* is cut; set the package's defaultChannel, in packages, to one of/);
    expect(stderr).not.toMatch(/run validate|select/);
  });

  const B = packageOf("b", { "1.0.0": { kinds: ["Old"] }, "2.0.0": {} });
  const oldApi = { group: "b.example.com", version: "v1", kind: "Old" };
  test.each([
    [requiring(A, "a.v1.1.0", "b", "<2.0.0"), 'package "b" in the range "<2.0.0"'],
    [withProperty(A, "a.v1.1.0", "olm.gvk.required", oldApi), 'API "b.example.com/v1/Old"'],
    [requiring(A, "a.v1.1.0", "b", ">=1.0.0"), undefined],
    [requiring(A, "a.v1.0.0", "b", "<2.0.0"), undefined],
  ])("a cut warns when it takes all that a kept bundle's dependency allows (%#)", async (needy, need) => {
    const { stderr } = await run("images", catalogOf(needy, B), "--filter", fileOf("packages: {headsOnly: true}"));
    expect(/"a.v1.1.0" requires the (.*), and the filter cuts all that would do: "b.v1.0.0"/.exec(stderr)?.[1]).toBe(
      need,
    );
  });
});

describe("a manifest", () => {
  const extension = (version, spec) =>
    `apiVersion: olm.operatorframework.io/${version}\nkind: ClusterExtension\nmetadata: {name: e}\nspec:\n  ${spec}`;
  test.each([
    [extension("v1alpha1", "packageName: a"), /:1: .*write olm.operatorframework.io\/v1$/m],
    [extension("v1", "source:\n    catalog:\n      packageName: a\n      version: 4.10"), /:8: .*put it in quotes/],
    [extension("v1", "source:\n    catalog:\n      packageName: a\n      channels: stable"), /:8: .*must be a list/],
    ["apiVersion: catalogd.operatorframework.io/v1alpha1\nkind: ClusterCatalog", /:1: .*write olm.operatorframework/],
    [`${CATALOG}  publish:\n    polcy: Automatic`, /:6: .*write policy/],
    [`${CATALOG}  olm: {priority: "5"}`, /:5: .*take it out of quotes/],
  ])("%j is refused by plan", async (text, message) => {
    const { code, stderr } = await run("plan", "-f", fileOf(text), "--source", `c=${catalogOf(A)}`);
    expect([code > 0, stderr]).toEqual([true, expect.stringMatching(message)]);
  });

  test.each([
    ["kind: Secret\nmetadata: {name: s}\nstringdata: {a: b}", /:3: .*write stringData/],
    [`${CATALOG}  source: {type: configMaps, configMaps: [{name: m}]}\n  validation: lenient`, /:6: .*write Lenient/],
  ])("%j is refused by serve", async (text, message) => {
    expect((await run("serve", "--listen=127.0.0.1:0", "-f", fileOf(text))).stderr).toMatch(message);
  });

  test("an empty one is warned of", async () => {
    const server = await startServe(["-f", fileOf("")]);
    onTestFinished(() => server.stop());
    expect(server.stderr).toContain("holds no Catalog");
  });
});

test.each([
  ['[[registry]]\nlocation = "a"\n\n[[registry]]\nlocation = "b"\nblock = true', /line 6: .*write blocked/],
  ['[[registry]]\nlocation = "a"\n[[registry.mirrors]]\nlocation = "b"', /line 3: .*write mirror/],
  ['[[registry]]\nlocation = "a"\n[[registry.mirror]]\nlocation = "b"\ninsecure = "true"', /line 5: .*out of quotes/],
])("the registries.conf %j is refused", (text, message) => {
  expect(() => parseRegistriesConf(text, "it")).toThrow(message);
});

test("a registries.conf may have the keys that only others use", () => {
  const text = 'unqualified-search-registries = ["a"]\nshort-name-mode = "enforcing"\n[aliases]\n"a" = "b/c"';
  expect(parseRegistriesConf(text, "it")).toEqual([]);
});

test("the Jobs' settings name the line of a slip", () => {
  expect(parseJobSettings({ "jobs.yaml": "image: a\ntoleration: []" }).message).toMatch(/:2: .*write tolerations/);
});

describe("a finding says why an edge or a range does not count", () => {
  const edge = (entry, versions = {}) => catalogOf(packageOf("a", { "1.0.0": {}, "1.1.0": { entry }, ...versions }));
  test.each([
    [() => input("skiprange-only/new"), /2 heads.*a skipRange alone does not count as an edge/],
    [() => edge({ replace: "a.v1.0.0" }), /under "replace".*write replaces/],
    [() => edge({ replaces: "1.0.0" }), /needs the exact name, "a.v1.0.0"/],
    [() => edge({ skipRange: "<1.0.0" }), /replaced or skipped \[/],
    [
      () => edge(undefined, { "1.2.0": { entry: { skips: ["a.v1.1.0"] } } }),
      /"a.v1.1.0" replaces it but is skipped.*skips of "a.v1.2.0"/,
    ],
  ])("in a channel (%#)", async (source, message) => {
    expect((await run("validate", source())).stdout).toMatch(message);
  });

  test("where all versions are prereleases", async () => {
    const plan = (file) => run("plan", "-f", input(`prereleases/${file}`), "--source", `c=${input("prereleases/new")}`);
    expect((await plan("extensions.yaml")).stdout.replace(/\s+/g, " ")).toMatch(/prereleases.*">=26.4.0-0 <26.5.0-0"/);
    expect((await plan("fixed.yaml")).stdout).toMatch(/Upgrades .* 26.4.8-opr.1/);
  });
});

test("a related image that is empty is named, in a SOURCE and in a served catalog", async () => {
  const warning = /the entry "engine" in bundle "\S+"/;
  expect((await run("images", input("empty-image/new"))).stderr).toMatch(warning);
  const server = await startServe([input("empty-image/new")]);
  onTestFinished(() => server.stop());
  await server.until(() => server.stdout);
  expect((await run("images", "--catalog=new", `--server=${server.url}`)).stderr).toMatch(warning);
});

test("a folder that is suggested comes with the files to ignore in it", async () => {
  const lines = canonicalLines(A);
  const files = { "v1/c.json": lines, "v1/Dockerfile": "FROM a\nADD b: c: d", "v2/c.json": lines, "v2/k.yaml": "a: b" };
  expect((await run("validate", folderOf(files))).stdout).toMatch(/"v1\/Dockerfile", "v2\/k.yaml" in a .indexignore/);
});

test.each([
  "--help",
  "completion bash",
  "validate examples/catalog -o json",
  "serve --listen=127.0.0.1:0 --log-level=error examples/catalog",
])("%s ends quietly when nothing reads its output", async (command) => {
  const script = `exec > >(true); wait $!; exec "$0" dist/cli.js ${command}`;
  expect((await promisify(execFile)("bash", ["-c", script, process.execPath])).stderr).toMatch(/^(No findings.*\n)?$/);
});
