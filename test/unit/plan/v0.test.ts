// OLM v0's resolver, through the commands that people run.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bundleFiles, crdObject, writeFiles } from "../../support/bundles.ts";
import { canonicalLines, temporaryDirectory } from "../../support/catalogs.ts";
import {
  catalogSource,
  installed,
  operatorGroup,
  requiring,
  subscription,
  withProperty,
} from "../../support/olm-v0.ts";
import { packageOf } from "../../support/packages.ts";
import { runPlugin } from "../../support/plugin.ts";

const FIXTURES = join(import.meta.dirname, "../../fixtures/subscriptions");

function folderOf(records) {
  const folder = temporaryDirectory();
  writeFileSync(join(folder, "catalog.json"), canonicalLines(records));
  return folder;
}

function fileOf(objects) {
  const file = join(temporaryDirectory(), "objects.yaml");
  writeFileSync(file, objects.map((it) => JSON.stringify(it)).join("\n---\n"));
  return file;
}

async function json(...args) {
  const { code, stdout, stderr } = await runPlugin([...args, "-o", "json"]);
  if (!stdout) throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}

const plan = (records, objects) => json("plan", "-f", fileOf(objects), `--source=main=${folderOf(records)}`);
const diff = (before, after, objects, ...flags) =>
  json("diff", folderOf(before), folderOf(after), "-f", fileOf(objects), "--fail-on-harm", ...flags);
const harmsIn = ({ impact }) => Object.fromEntries(impact.map(({ name, harms }) => [name, harms.join()]));

test("every recorded namespace gets the real resolver's outcome and rounds", async () => {
  const catalogs = join(FIXTURES, "catalogs");
  const sources = readdirSync(catalogs).map((name) => `--source=${name}=${join(catalogs, name)}`);
  const { namespaces } = await json("plan", "-f", join(FIXTURES, "objects.json"), ...sources);
  const expected = readFileSync(join(FIXTURES, "expected.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const view = (all) =>
    Object.fromEntries(
      all.map(({ namespace, outcome, rounds, message = "" }) => [
        namespace,
        [outcome, rounds, /^[A-Z]\w+:/.exec(message)?.[0]],
      ]),
    );
  expect(expected).toHaveLength(205);
  expect(view(namespaces)).toEqual(view(expected));
});

const A = packageOf("a", { "1.0.0": {} });
const B = packageOf("b", { "1.0.0": {} });
const next = (fields, name = "a", version = "1.1.0") => packageOf(name, { "1.0.0": {}, [version]: fields });
const renamed = (records) => JSON.parse(JSON.stringify(records).replaceAll('"stable"', '"fast"'));
const BOTH = [...installed("team", A, "a", "1.0.0"), ...installed("team", B, "b", "1.0.0")];

describe("an update", () => {
  test.each([
    ["adds a head", next({}), { "team/a": "" }],
    [
      "removes a channel, which blocks the whole namespace",
      renamed(A),
      { "team/a": "Unresolvable", "team/b": "Unresolvable" },
    ],
    ["prunes the installed version", packageOf("a", { "2.0.0": {} }), { "team/a": "Stranded" }],
    ["prunes it behind a skipRange", packageOf("a", { "1.1.0": { entry: { skipRange: "<1.1.0" } } }), { "team/a": "" }],
    ["is an older catalog", packageOf("a", { "0.9.0": {} }), { "team/a": "Stranded" }],
    ["adds a head that nothing can satisfy", requiring(next({}), "a.v1.1.0", "b", ">=2.0.0"), { "team/a": "Stranded" }],
    ["leads downwards", next({}, "a", "1.0.0-rc"), { "team/a": "Downgrade" }],
    ["drops an API", next({ kinds: [] }), { "team/a": "ApiRemoved" }],
    ["names a staging registry", next({ image: "staging.example/a:1" }), { "team/a": "RegistryChanged" }],
    [
      "rebuilds the installed image, which OLM v0 never applies",
      packageOf("a", { "1.0.0": { image: "registry.example/x:2" } }),
      {},
    ],
  ])("that %s", async (_, records, harms) => {
    const found = await diff([...A, ...B], [...records, ...B], BOTH);
    expect([harmsIn(found), found.code]).toEqual([harms, Object.values(harms).some(Boolean) ? 1 : 0]);
  });

  test("shows a new dependency, a step over a major version and a manual approval", async () => {
    const after = [...requiring(next({}, "a", "2.0.0"), "a.v2.0.0", "b", "1.0.0"), ...B];
    const objects = installed("team", A, "a", "1.0.0", { installPlanApproval: "Manual" });
    const { stdout } = await runPlugin(["diff", folderOf(A), folderOf(after), "-f", fileOf(objects)]);
    expect(stdout).toMatch(/team\/a +1\.0\.0 +UpToDate +Upgrades to 2\.0\.0 \(Manual\)/);
    expect(stdout).toContain("it steps over a major version, from 1.0.0 to 2.0.0");
    expect(stdout).toContain('team/b-stable-main-olm: warning: OLM will install package "b" as a new dependency');
  });

  test("is judged for a Subscription from git as if it ran the old head", async () => {
    const args = [folderOf(A), folderOf(packageOf("a", { "2.0.0": {} })), "-f", fileOf([subscription("team", "a")])];
    expect((await runPlugin(["diff", ...args])).stdout.match(/never reaches the head/g)).toHaveLength(1);
    expect(harmsIn(await diff(A, packageOf("a", { "2.0.0": {} }), [subscription("team", "a")]))).toEqual({
      "team/a": "Stranded",
    });
  });

  test("hides no harm behind a namespace that fails already", async () => {
    const found = await diff(A, packageOf("a", { "2.0.0": {} }), BOTH);
    expect(harmsIn(found)).toEqual({ "team/a": "Stranded" });
    expect(found.impact[0].reasons[0]).toContain("once its namespace resolves again");
  });

  test("that takes back a waiting InstallPlan's bundle says that the plan stays", async () => {
    const { impact } = await diff(next({}), A, installed("team", A, "a", "1.0.0", { waiting: "1.1.0" }));
    expect(impact[0].after.warnings.join()).toContain("a rollback does not withdraw it");
  });

  test("is not known where a dependency may come from a catalog that is not given", async () => {
    const objects = [...installed("team", A, "a", "1.0.0"), catalogSource("main"), catalogSource("other")];
    const found = await diff(A, requiring(next({}), "a.v1.1.0", "b", "1.0.0"), objects);
    expect([found.code, found.verdict, found.doubts[0].reason]).toEqual([
      1,
      "Unknown",
      expect.stringContaining("--source other="),
    ]);
  });

  test("of a CatalogSource that nobody subscribes to does not pass the gate", async () => {
    expect((await diff(A, next({}), installed("team", A, "a", "1.0.0"), "--name=mian")).verdict).toBe("Unknown");
  });

  test("in which two upgrades exclude each other is contested, and each may be the one that is stranded", async () => {
    const api = { group: "shared.example", kind: "Shared", version: "v1" };
    const after = ["a", "b"].flatMap((name) => withProperty(next({}, name), `${name}.v1.1.0`, "olm.gvk", api));
    expect((await plan(after, BOTH)).namespaces).toMatchObject([
      { contested: true, message: expect.stringMatching(/^contested/) },
    ]);
    expect(harmsIn(await diff([...A, ...B], after, BOTH))).toEqual({ "team/a": "Stranded", "team/b": "Stranded" });
  });
});

describe("inside bundles", () => {
  const size = (type) => crdObject("kites", { fields: { size: type } });
  const everything = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
  test.each([
    ["a dropped CRD is not deleted", { crds: [] }, "", []],
    ["a retyped field only may be refused", { crds: [size("string")] }, "", ["does not fit its new CRD"]],
    ["a wildcard is gained all the same", { crds: [size("integer")], rules: everything }, "PrivilegesGained", []],
  ])("%s", async (_, contents, harm, warnings) => {
    const bundles = temporaryDirectory();
    writeFiles(join(bundles, "a/1.0.0"), bundleFiles("a", "1.0.0", { crds: [size("integer")] }));
    writeFiles(join(bundles, "a/1.1.0"), bundleFiles("a", "1.1.0", contents));
    const found = await diff(A, next({}), installed("team", A, "a", "1.0.0"), `--bundle-dir=${bundles}`);
    expect([harmsIn(found), found.impact[0].after.warnings]).toEqual([
      { "team/a": harm },
      warnings.map((it) => expect.stringContaining(it)),
    ]);
  });
});

describe("a plan", () => {
  const outcomeOf = async (records, objects) =>
    (({ outcome, message }) => `${outcome} ${message}`)((await plan(records, objects)).namespaces[0]);
  const withRule = (rule) => withProperty(A, "a.v1.0.0", "olm.constraint", { cel: { rule } });

  test.each([
    ["a function that it lacks", "properties.exists(p, p.type.unheardOf())"],
    ["a regular expression", "properties.exists(p, p.type.matches('(a+)+$'))"],
    ["deep loops", "properties.all(a, properties.all(b, properties.all(c, properties.all(d, true))))"],
  ])("is not known for a CEL rule with %s", async (_, rule) => {
    expect(await outcomeOf(withRule(rule), [subscription("team", "a")])).toMatch(/^Unknown the CEL rule/);
  });

  test("gives up on a search that passes its bound", async () => {
    // Ten packages need one of nine APIs each, which no search finds out quickly.
    const names = Array.from({ length: 10 }, (_, index) => `p${index}`);
    const versions = Array.from({ length: 9 }, (_, index) => `1.${index}.0`);
    const records = names.flatMap((name) =>
      versions.reduce(
        (all, version) => withProperty(all, `${name}.v${version}`, "olm.gvk", { group: "x", kind: "K", version }),
        packageOf(name, Object.fromEntries(versions.map((version) => [version, {}]))),
      ),
    );
    expect(
      await outcomeOf(
        records,
        names.map((name) => subscription("team", name)),
      ),
    ).toMatch(/^Unknown the search/);
  });

  test("heeds OperatorGroups", async () => {
    const hiding = operatorGroup("team");
    hiding.metadata.annotations = { "olm.operatorframework.io/exclude-global-namespace-resolution": "true" };
    expect(await outcomeOf(A, [subscription("team", "a"), hiding])).toContain("which its namespace cannot see");
    expect(await outcomeOf(A, [subscription("team", "a"), hiding, operatorGroup("team")])).toContain(
      "2 OperatorGroups",
    );
  });

  test("ends where edges lead in a circle", async () => {
    const records = packageOf("a", { "1.0.0": { entry: { skipRange: ">=1.1.0" } }, "1.1.0": {} });
    expect(await outcomeOf(records, installed("team", records, "a", "1.0.0"))).toMatch(/^Endless/);
  });

  test("takes a Subscription's installed bundle from the catalog where no CSV is given", async () => {
    expect((await plan(next({}), [subscription("team", "a", { installed: "1.0.0" })])).namespaces[0].rounds).toEqual([
      [{ package: "a", bundle: "a.v1.1.0", catalog: "main", channel: "stable", replaces: "a.v1.0.0" }],
    ]);
  });

  test("refuses a slip in a Subscription", async () => {
    await expect(plan(A, [subscription("team", "a", { chanel: "fast" })])).rejects.toThrow(
      /no field "chanel" in spec; write channel/,
    );
  });
});
