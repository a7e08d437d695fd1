// diff, plan and diff-bundle on folders of bundles.
import { join } from "node:path";
import yaml from "js-yaml";
import { describe, expect, test } from "vitest";
import { bundleFiles, crdObject, packageIn, rule, writeFiles } from "../../support/bundles.ts";
import { canonicalLines, temporaryDirectory } from "../../support/catalogs.ts";
import { clusterExtension } from "../../support/olm.ts";
import { runPlugin } from "../../support/plugin.ts";

const INSTALLED = clusterExtension("mine", "kite", { installed: "1.0.0" });
const RETYPED = { crds: [crdObject("kites", { fields: { size: "integer" } })] };
const fileOf = (objects) => join(writeFiles(temporaryDirectory(), { "f.json": canonicalLines(objects) }), "f.json");
const catalogOf = (versions) => fileOf(packageIn("registry.example/kite", "kite", versions));

/** `bundles` has the options of `bundleFiles` by version. The old catalog has the first `known` of them. */
async function diff(bundles, { known = 1, manifests = [INSTALLED], flags = ["-o=json"], last } = {}) {
  const [root, versions] = [temporaryDirectory(), Object.keys(bundles)];
  for (const [version, options] of Object.entries(bundles))
    if (options) writeFiles(join(root, "kite", version), bundleFiles("kite", version, options));
  const sides = [catalogOf(versions.slice(0, known)), last ?? catalogOf(versions)];
  const ran = await runPlugin([
    "diff",
    ...sides,
    "-f",
    fileOf(manifests),
    `--bundle-dir=${root}`,
    "--fail-on-harm",
    ...flags,
  ]);
  const result = flags.includes("-o=json") ? JSON.parse(ran.stdout) : {};
  return { ...ran, ...result, ...result.impact?.[0] };
}

const binding = (role) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: "extra" },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
  subjects: [{ kind: "ServiceAccount", name: "kite" }],
});

describe.concurrent("an update", () => {
  const kept = { crds: [crdObject("kites", { annotations: { "helm.sh/resource-policy": "keep" } })] };
  const everything = {
    kind: "ClusterRole",
    apiVersion: "rbac.authorization.k8s.io/v1",
    metadata: { name: "all" },
    rules: [rule("*", "*", "*")],
  };

  test.for([
    ["changes nothing", {}, {}, [], ""],
    ["drops a CRD", {}, { crds: [] }, ["CrdDeleted"], "OLM will delete it, and with it every resource"],
    ["drops a CRD that Helm keeps", kept, { crds: [] }, [], ""],
    ["changes a field's type", {}, RETYPED, ["UpgradeRefused"], "kites.example.test v1 ^.spec.size (type)"],
    ["does not render", {}, { csv: { installModes: [] } }, ["UpgradeRefused"], "install mode AllNamespaces"],
    ["changes a selector", {}, { app: "other" }, ["ImmutableChange"], "Deployment/kite"],
    [
      "changes a roleRef",
      { objects: [binding("view")] },
      { objects: [binding("system:discovery")] },
      ["ImmutableChange"],
      "roleRef",
    ],
    ["reads Secrets", {}, { rules: [rule("secrets")] }, ["PrivilegesGained"], "get on secrets"],
    ["reads Pods", {}, { rules: [rule("pods")] }, [], ""],
    ["keeps reading Secrets", { rules: [rule("secrets", "*")] }, { rules: [rule("secrets")] }, [], ""],
    ["binds a role for everything", {}, { objects: [everything, binding("all")] }, ["PrivilegesGained"], "* on *"],
    ["binds cluster-admin", {}, { objects: [binding("cluster-admin")] }, ["PrivilegesGained"], "cluster-admin"],
  ])("that %s", async ([, before, after, harms, reason], { expect }) => {
    const found = await diff({ "1.0.0": before, "1.1.0": after });
    expect([found.code, found.harms, found.reasons.join()]).toEqual([
      harms.length,
      harms,
      expect.stringContaining(reason),
    ]);
  });

  test("ends at the step that is refused, though a later one would do", async ({ expect }) => {
    const { after, wayRound } = await diff({ "1.0.0": {}, "1.1.0": RETYPED, "1.2.0": {} });
    expect([after.outcome, after.steps.length]).toEqual(["Refused", 1]);
    expect(wayRound).toEqual({ select: [{ name: "kite", maxVersion: "1.0.0" }] });
    expect((await diff({ "1.0.0": {}, "1.1.0": RETYPED }, { flags: [] })).stdout).toContain("Refused at 1.1.0");
  });

  test("is not held for an extension that is stuck already", async ({ expect }) => {
    expect((await diff({ "1.0.0": {}, "1.1.0": RETYPED, "1.2.0": {} }, { known: 2 })).verdict).toBe("Harmless");
  });

  test("heeds enforcement: None", async ({ expect }) => {
    const install = { preflight: { crdUpgradeSafety: { enforcement: "None" } } };
    const manifests = [{ ...INSTALLED, spec: { ...INSTALLED.spec, install } }];
    expect((await diff({ "1.0.0": {}, "1.1.0": RETYPED }, { manifests })).verdict).toBe("Harmless");
  });

  test("carries stored versions from step to step, and takes them from -f", async ({ expect }) => {
    const [both, last] = [["v1", "v2"], ["v2"]].map((versions) => ({ crds: [crdObject("kites", { versions })] }));
    expect((await diff({ "1.0.0": {}, "1.1.0": both, "1.2.0": last })).after.steps[1].findings.unsafe).not.toEqual([]);
    expect((await diff({ "1.0.0": both, "1.1.0": last })).verdict).toBe("Harmless");
    const manifests = [INSTALLED, { ...both.crds[0], status: { storedVersions: ["v1", "v2"] } }];
    expect((await diff({ "1.0.0": both, "1.1.0": last }, { manifests })).harms).toEqual(["UpgradeRefused"]);
  });

  test("is of unknown impact where a bundle cannot be read", async ({ expect }) => {
    const { code, verdict, doubts } = await diff({ "1.0.0": {}, "1.1.0": undefined });
    expect([code, verdict, doubts[0].reason]).toEqual([
      1,
      "Unknown",
      expect.stringContaining('no folder "kite/1.1.0"'),
    ]);
  });

  test("that moves to another registry is a harm by the catalog alone", async ({ expect }) => {
    const records = packageIn("registry.example/kite", "kite", ["1.0.0", "1.1.0"]);
    records.at(-1).image = "staging.example/kite:1.1.0";
    const { stdout } = await runPlugin(["diff", catalogOf(["1.0.0"]), fileOf(records), "-f", fileOf([INSTALLED])]);
    expect(stdout).toMatch(/RegistryChanged.*"staging\.example".*from the catalog alone/s);
  });

  test("shows its paths and rules as text, and a way round that works", async ({ expect }) => {
    const crds = [crdObject("kites", { fields: { size: "string", "x\u001b[2J": "string" } })];
    const bundles = { "1.0.0": {}, "1.1.0": { crds, rules: [rule("secrets")] } };
    const { stdout } = await diff(bundles, { flags: [] });
    expect(stdout).toMatch(/\+ kites\.example\.test v1 \^\.spec\.x.*Gained rules:\n +get on secrets/s);
    expect(stdout).not.toContain("\u001b");
    const filter = fileOf([yaml.load(/spec:\n((?: .*\n)+)/.exec(stdout)[1])]);
    expect((await diff(bundles, { flags: ["-o=json", "--filter", filter] })).verdict).toBe("Harmless");
  });
});

test("plan ends where OLM will", async () => {
  const root = temporaryDirectory();
  writeFiles(join(root, "kite/1.0.0"), bundleFiles("kite", "1.0.0"));
  writeFiles(join(root, "kite/v1.1.0"), bundleFiles("kite", "1.1.0", RETYPED));
  const source = `--source=c=${catalogOf(["1.0.0", "1.1.0"])}`;
  const { stdout } = await runPlugin(["plan", source, "-f", fileOf([INSTALLED]), `--bundle-dir=${root}`]);
  expect(stdout).toMatch(/Refused.*fails the CRD preflight/s);
});

describe("diff-bundle", () => {
  const folderOf = (options) => writeFiles(temporaryDirectory(), bundleFiles("kite", "1.0.0", options));

  test("gives every finding, and fails on harm only when asked", async () => {
    const old = folderOf({ crds: [crdObject("kites"), crdObject("lines")] });
    const args = ["diff-bundle", old, folderOf({ ...RETYPED, app: "other", rules: [rule("pods")] })];
    const { code, stdout } = await runPlugin([...args, "-o=json"]);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      0,
      {
        renders: true,
        renderError: "",
        unsafe: [{ crd: "kites.example.test", version: "v1", path: "^.spec.size", check: "type" }],
        crdsRemoved: ["lines.example.test"],
        immutableChanged: ["Deployment/kite"],
        gainedRules: [rule("pods")],
      },
    ]);
    expect((await runPlugin([...args, "--fail-on-harm"])).code).toBe(1);
    expect((await runPlugin(["diff-bundle", old, old, "--fail-on-harm"])).code).toBe(0);
  });

  test.each([
    ["with a byte-order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["as UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ])("reads a bundle that was saved %s", async (_, save) => {
    const files = Object.entries(bundleFiles("kite", "1.0.0")).map(([path, text]) => [path, save(text)]);
    const saved = writeFiles(temporaryDirectory(), { ...Object.fromEntries(files), "manifests/.DS_Store": "\0" });
    expect((await runPlugin(["diff-bundle", folderOf(), saved, "--fail-on-harm"])).code).toBe(0);
  });

  test.each([
    ["is no bundle's folder", {}],
    ["so it is not looked into", { "manifests/big.yaml": Buffer.alloc(65 * 2 ** 20, "#") }],
  ])("says that a folder %s", async (message, files) => {
    const { code, stderr } = await runPlugin(["diff-bundle", folderOf(), writeFiles(temporaryDirectory(), files)]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });
});
