import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import yaml from "js-yaml";
import { expect, test } from "vitest";
import { parseManifests } from "../../../src/standalone/manifests.ts";
import { readOlmManifests } from "../../../src/standalone/olm-manifests.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { clusterCatalog, clusterExtension } from "../../support/olm.ts";

function folderOf(files) {
  const root = temporaryDirectory();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === "string" ? content : yaml.dump(content));
  }
  return root;
}

const namesIn = async (path) => (await readOlmManifests(path)).extensions.map(({ name }) => name);
const A = clusterExtension("my-a", "a");
const withSpec = (fields) => ({ ...A, spec: { ...A.spec, ...fields } });

test("a repository's other files are passed over, and a linked manifest is read once", async () => {
  const root = folderOf({
    "apps/a/extension.yaml": A,
    "apps/kustomization.yaml": "resources: [a]",
    "apps/values.yaml": "target: {kind: ClusterExtension}",
    "apps/patch.json": '[{"op": "add", "value": {"kind": "ClusterExtension"}}]',
    "apps/foreign.yaml": `${yaml.dump(clusterExtension("my-c", "c"))}---\n{apiVersion: example.com/v1, kind: Catalog}`,
    "chart/templates/service.yaml": "kind: Service\n{{- if .Values.x }}",
    "mount/..2025_01_02/b.yaml": clusterExtension("my-b", "b"),
    "node_modules/x/e.yaml": clusterExtension("vendored", "a"),
    "tsconfig.json": "// no YAML\n{",
  });
  symlinkSync("..2025_01_02", join(root, "mount/..data"));
  symlinkSync("..data/b.yaml", join(root, "mount/b.yaml"));
  symlinkSync("..", join(root, "apps/up"));
  symlinkSync("apps/a/extension.yaml", join(root, "same.yaml"));
  expect(await namesIn(root)).toEqual(["my-a", "my-c", "my-b"]);
});

test("an extension that is being deleted is left out", async () => {
  const deleted = { ...A, metadata: { name: "going", deletionTimestamp: "2025-01-02T03:04:05Z" } };
  expect(await namesIn(folderOf({ "a.yaml": A, "b.yaml": deleted }))).toEqual(["my-a"]);
});

test("the experimental CRD's fields are known, and its configuration is free", async () => {
  const spec = { progressDeadlineMinutes: 10, config: { configType: "Inline", inline: { any: { thing: 1 } } } };
  const status = {
    activeRevisions: [{ name: "r" }],
    install: { bundle: { name: "a", version: "1.0.0", release: "1" } },
  };
  expect(await namesIn(folderOf({ "a.yaml": { ...withSpec(spec), status } }))).toEqual(["my-a"]);
});

const expression = { key: "k", operator: "In", value: ["v"] };

test.each([
  [
    "e.yaml",
    withSpec({ version: "1.x" }),
    /e.yaml:11: .* "version" in spec; it belongs at spec.source.catalog.version/,
  ],
  ["e.yaml", withSpec({ colour: "red" }), /"colour" in spec; the fields there are namespace, /],
  ["e.yaml", clusterExtension("x", undefined, { packageName: "a", package: "a" }), /"package" .*write packageName/],
  ["e.yaml", clusterExtension("x", "a", { selector: { matchExpressions: [expression] } }), /:15: .*write values/],
  ["e.yaml", { kind: "List", items: [A, withSpec({ Install: {} })] }, /:19: .*write install/],
  ["e.json", `${JSON.stringify(A)}\n${JSON.stringify(withSpec({ x: 1 }), null, 1)}`, /e.json:16: .*"x"/],
  [
    "e.yaml",
    `---\n---\n${yaml.dump(A)}---\n${yaml.dump({ ...A, staus: {} })}`.replaceAll("\n", "\r\n"),
    /:24: .*write status/,
  ],
  ["e.yaml", withSpec({ source: { ...A.spec.source, sourceType: "catalog" } }), /sourceType/],
  ["e.yaml", { ...A, kind: "ClusterExtention" }, /write ClusterExtension/],
  ["e.yaml", { apiVersion: A.apiVersion, Kind: A.kind }, /e.yaml:1: kind/],
  ["e.yaml", "kind: ClusterExtension\n  spec: [", /e.yaml:2/],
  ["c.yaml", clusterCatalog("c", { ref: "r" }, { priorty: 1 }), /ClusterCatalog "c" .*write priority/],
  ["c.yaml", clusterCatalog("c", { ref: "r" }, { metadata: { label: {} } }), /write labels/],
  ["kustomization.yaml", "patches: [{target: {kind: ClusterExtension}, path: p.yaml}]", /patches .*; render it/],
  ["templates/e.yaml", clusterExtension("x", "a", { version: "{{ .Values.v }}" }), /Helm template .*; render it/],
])("a fault in %s is named (%#)", async (name, content, message) => {
  await expect(readOlmManifests(folderOf({ [`sub/${name}`]: content }))).rejects.toThrow(message);
});

test("serve refuses an unknown field too", () => {
  const text = yaml.dump(clusterExtension("x", "a", { channel: "stable" }));
  expect(() => parseManifests([["m.yaml", text]])).toThrow(/m.yaml:11: .*write channels/);
});
