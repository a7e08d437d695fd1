import { expect, test } from "vitest";
import { parseManifests } from "../../../src/standalone/manifests.ts";

const CATALOG = `apiVersion: catalogd.operatorframework.io/v1beta1
kind: Catalog
metadata:
  name: team
spec:
  source:
    type: image
    image:
      ref: registry.example/team/catalog:v1
`;
const catalog = {
  apiVersion: "catalogd.operatorframework.io/v1beta1",
  kind: "Catalog",
  metadata: { name: "team" },
  spec: { source: { type: "image", image: { ref: "registry.example/team/catalog:v1" } } },
};
const JSON_CATALOG = JSON.stringify(catalog, null, 2);
const extension = { metadata: { name: "e" }, spec: { source: { catalog: { packageName: "lighthouse" } } } };
const parse = (text) => parseManifests([["m.yaml", text]]);

test.each([
  ["an empty field", CATALOG.replace("  name: team\n", "$&  annotations:\n").replace("spec:\n", "$&  packages:\n")],
  ["Windows line ends", CATALOG.replaceAll("\n", "\r\n")],
  ["JSON indented with tabs", JSON.stringify(catalog, null, "\t")],
  ["JSON objects in a row", `{"kind": "Namespace"}\n${JSON_CATALOG}\n{"kind": "Service"}\n`],
  ["a List", JSON.stringify({ apiVersion: "v1", kind: "List", items: [catalog] })],
  ["a CatalogList", JSON.stringify({ apiVersion: catalog.apiVersion, kind: "CatalogList", items: [catalog] })],
  ["a fence and odd spaces inside a text", `${CATALOG}---\nkind: Note\ntext: |\n  \`\`\`\n  \u00a0// a\n`],
])("a manifest with %s reads as the clean one", (_, text) => {
  expect(parse(text)).toEqual(parse(CATALOG));
  expect(parse(text).catalogs).toHaveLength(1);
});

test.each([
  ["a code fence", `\`\`\`yaml\n${CATALOG}\`\`\`\n`, "line 1 has a Markdown code fence"],
  ["a closing fence", `${CATALOG}\`\`\`\n`, "line 10 has a Markdown code fence"],
  ["a comment before JSON", `// exported\n${JSON_CATALOG}`, "line 1 has a comment"],
  ["a comment in JSON", JSON_CATALOG.replace('"team"', '"team", // ours\n"labels": {}'), "line 5 has a comment"],
  ["an odd indentation", CATALOG.replace("  name", "\u00a0\u00a0name"), "line 4 has the character U+00A0"],
  ["an odd space after a colon", CATALOG.replace("kind: ", "kind:\u2003"), "line 2 has the character U+2003"],
  ["a space of no width", CATALOG.replace("team\n", "team\u200b\n"), "line 4 has the character U+200B"],
  ["an odd indentation in a Secret", "kind: Secret\nmetadata: {name: s}\ndata:\n\u00a0a: Yg==", "line 4 has the char"],
  ["curly quotes", CATALOG.replace("team\n", "“team”\n"), "line 4 has a curly quote"],
  ["a kind in lower case", `# ours\n${CATALOG.replace("Catalog", "catalog")}`, 'm.yaml:2: there is no kind "catalog"'],
  ["an unknown kind of our group", CATALOG.replace("Catalog", "Catalogue"), 'no kind "Catalogue" in "catalogd.'],
  ["an unknown version", `kind: A\n---\n${CATALOG.replace("v1beta1", "v2")}`, "m.yaml:3: there is no kind"],
  ["a mistyped ConfigMap", "apiVersion: v1\nkind: Configmap", "write ConfigMap"],
  ["a faulty ClusterExtension", "kind: ClusterExtension\nmetadata: {name: e}", 'm.yaml:1: ClusterExtension "e": spec'],
])("a manifest with %s is refused with the line and the cause", (_, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("ClusterExtensions are kept, also those of a list whose items name no kind", () => {
  const { extensions } = parse(JSON.stringify({ kind: "ClusterExtensionList", items: [extension] }));
  expect(extensions).toMatchObject([{ kind: "ClusterExtension", metadata: { name: "e" } }]);
});
