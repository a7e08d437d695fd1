// --fail-on-harm with no cluster.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { clusterCatalog, clusterExtension, NAME_LABEL } from "../../support/olm.ts";
import { runPlugin } from "../../support/plugin.ts";

function fileOf(objects) {
  const path = join(temporaryDirectory(), "objects.json");
  writeFileSync(path, canonicalLines(objects));
  return path;
}

async function gate(command, manifests, ...flags) {
  const { code, stdout, stderr } = await runPlugin([
    ...command,
    "-f",
    fileOf(manifests),
    "--fail-on-harm",
    "-o=json",
    ...flags,
  ]);
  const result = stdout ? JSON.parse(stdout) : {};
  return { code, stderr, ...result, harms: result.impact?.flatMap(({ harms }) => harms) };
}

const diff = (before, after, ...rest) => gate(["diff", fileOf(before), fileOf(after)], ...rest);
const plan = (records, ...rest) => gate(["plan", `--source=c=${fileOf(records)}`], ...rest);

const [A1, A2, B] = [packageRecords("a"), packageRecords("a", ["2.0.0"]), packageRecords("b")];
const A1_THEN_2 = packageRecords("a", ["1.0.0", "2.0.0"]);
const DROPS_API = packageRecords("a", ["1.0.0", "2.0.0"]);
DROPS_API.at(-1).properties.shift();
const myA = (fields) => clusterExtension("my-a", "a", { installed: "1.0.0", ...fields });
const MY_B = clusterExtension("my-b", "b", { installed: "1.0.0" });
const catalog = (name, spec) => clusterCatalog(name, { ref: "registry.example/c:v1" }, spec);

describe("the samples", () => {
  const at = (sample, path) => join(import.meta.dirname, "../../fixtures/gate", sample, path);
  const run = (sample, file) =>
    runPlugin(["diff", at(sample, "old"), at(sample, "new"), "-f", at(sample, file), "--fail-on-harm"]);
  const unresolvable = { code: 1, stdout: expect.stringMatching(/NoBundle +Unresolvable/) };

  test("a manifest with no status is taken to run what the old catalog gives it", async () => {
    const [bare, exported] = [await run("no-status", "extensions.yaml"), await run("no-status", "exported.yaml")];
    expect([bare, exported]).toMatchObject([unresolvable, unresolvable]);
    expect(bare.stdout).toContain("flow: it has no status, so 1.0.0 is taken as installed");
    expect(exported.stdout).not.toContain("taken as installed");
  });

  test("an extension in a subfolder is found", async () => {
    expect(await run("nothing-found", "gitops")).toMatchObject(unresolvable);
  });

  test("an unknown field is named with its line and the right one", async () => {
    const stderr = expect.stringMatching(/singular.yaml:13: .*"channel".*; write channels/);
    expect(await run("unknown-field", "singular.yaml")).toMatchObject({ code: 1, stderr });
  });

  test("a ClusterCatalog gives a --source its labels", async () => {
    const flags = ["-f", at("catalog-labels", "extensions.yaml"), `--source=c=${at("catalog-labels", "new")}`];
    expect((await runPlugin(["plan", ...flags])).stdout).toMatch(/kite +1.0.0 +Upgrades +c +1.0.1/);
  });
});

describe("diff", () => {
  test("passes a harmless update, and names an extension that it has no bearing on", async () => {
    expect(await diff(A1, A1_THEN_2, [myA({ installed: undefined }), MY_B])).toMatchObject({
      code: 0,
      verdict: "Harmless",
      assumed: [{ name: "my-a", version: "1.0.0" }],
      unchecked: [{ name: "my-b", reason: expect.stringContaining('package "b"') }],
    });
  });

  test.each([
    ["no extension", []],
    ["only one whose package is in neither catalog", [MY_B]],
  ])("fails with %s", async (_, manifests) => {
    expect(await diff(A1, A1_THEN_2, manifests)).toMatchObject({ code: 1, verdict: "Unknown" });
  });

  test.each([
    ["has no status and no bundle in the old catalog", myA({ installed: undefined, version: "0.9.x" })],
    ["selects no catalog", myA({ selector: { matchLabels: { tier: "gold" } } })],
    ["has an invalid range", myA({ version: "one" })],
  ])("fails on an extension that %s if its package changes, and says so first", async (_, extension) => {
    const args = [fileOf([...A1, ...B]), fileOf([...A1_THEN_2, ...B]), "-f", fileOf([extension, MY_B]), "--name=c"];
    const { code, stdout } = await runPlugin(["diff", ...args, "--fail-on-harm"]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^The impact is not known for my-a: /)]);
    expect(stdout).not.toMatch(/harms none|nothing changes/);
  });

  test.each(["--include=b", "--exclude=a", `--filter=${fileOf([{ packages: { include: ["b"] } }])}`])(
    "hides no harm by a filter (%#)",
    async (flag) => {
      expect(await diff([...A1, ...B], [...A2, ...B], [myA(), MY_B], flag)).toMatchObject({
        code: 1,
        harms: ["Unresolvable"],
        packages: { changed: [] },
      });
    },
  );

  test("takes a harmful version that --filter cuts as not offered", async () => {
    const filter = fileOf([{ packages: { select: [{ name: "a", maxVersion: "1.9.0" }] } }]);
    expect(await diff(A1, DROPS_API, [myA()], `--filter=${filter}`)).toMatchObject({ code: 0 });
  });

  test("sees a tie with a --source, unless a priority or the selector settles it", async () => {
    const run = (manifests, ...flags) => diff(A1, [...A1, ...B], manifests, `--source=other=${fileOf(B)}`, ...flags);
    const naming = clusterExtension("my-b", "b", { selector: { matchLabels: { [NAME_LABEL]: "other" } } });
    const higher = catalog("other", { priority: 5 });
    expect(await run([MY_B])).toMatchObject({ code: 1, harms: ["Unresolvable"] });
    expect(await run([naming])).toMatchObject({ code: 0 });
    expect(await run([MY_B, higher])).toMatchObject({ code: 0 });
    expect(await run([MY_B, higher], "--name=team", "--priority=team=9")).toMatchObject({ harms: ["CatalogChanged"] });
    expect(await run([MY_B, catalog("team")])).toMatchObject({ code: 2, stderr: expect.stringContaining("--name") });
  });

  test("cannot tell without a catalog that -f has and an affected extension selects", async () => {
    expect(await diff(A1, A1_THEN_2, [myA(), catalog("team"), catalog("other")], "--name=team")).toMatchObject({
      code: 1,
      unreadable: [{ catalog: "other", reason: expect.stringContaining("--source other=") }],
    });
  });
});

describe("plan --source", () => {
  test.each([
    ["stays", myA({ version: "1.x" }), 0, []],
    ["is raised to a bundle that drops an API", myA({ version: "2.x" }), 1, ["ApiRemoved"]],
    ["asks for a version that is not there", myA({ version: "3.x" }), 1, ["Unresolvable"]],
    ["may run anything", myA({ installed: undefined }), 1, []],
  ])("with an extension that %s", async (_, extension, code, harms) => {
    expect(await plan(DROPS_API, [extension])).toMatchObject({ code, harms });
  });

  test("hides no harm by --include", async () => {
    expect(await plan([...DROPS_API, ...B], [myA(), MY_B], "--include=b")).toMatchObject({
      code: 1,
      harms: ["ApiRemoved"],
    });
  });

  test("takes a Catalog's priority, and --priority over that", async () => {
    const ours = {
      apiVersion: "catalogd.operatorframework.io/v1beta1",
      kind: "Catalog",
      metadata: { name: "c" },
      spec: { olm: { priority: 5 } },
    };
    const run = (...flags) => plan(A1, [myA(), ours], `--source=d=${fileOf(A1)}`, ...flags);
    expect(await run()).toMatchObject({ code: 0, extensions: [{ catalog: "c" }] });
    expect(await run("--priority=c=-1")).toMatchObject({ extensions: [{ catalog: "d" }] });
  });

  test("says first that it lacks a catalog", async () => {
    const { stdout } = await runPlugin(["plan", `--source=c=${fileOf(A1)}`, "-f", fileOf([myA(), catalog("other")])]);
    expect(stdout).toMatch(/^The plan is incomplete: catalog "other"/);
  });
});
