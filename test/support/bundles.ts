// Bundles for tests.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRecords, temporaryDirectory } from "./catalogs.ts";

/** Unpacks the real upgrades of BUNDLE_DATA. The folder has `bundles/PACKAGE/VERSION` and `expected.jsonl`. */
export function realBundles() {
  const directory = temporaryDirectory();
  execFileSync("tar", ["-xJf", join(process.env.BUNDLE_DATA, "real-upgrades.tar.xz"), "-C", directory]);
  return join(directory, readdirSync(directory)[0]);
}

/** `fields` are those of its spec, by name, with their types. */
export function crdObject(
  plural,
  { group = "example.test", fields = { size: "string" }, versions = ["v1"], annotations } = {},
) {
  const properties = Object.fromEntries(Object.entries(fields).map(([name, type]) => [name, { type }]));
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations },
    spec: {
      group,
      scope: "Namespaced",
      names: { plural, kind: plural[0].toUpperCase() + plural.slice(1, -1) },
      versions: versions.map((name) => ({ name, served: true, storage: name === versions.at(-1), schema })),
    },
  };
}

/** A valid bundle's files by path. `csv` is laid over its ClusterServiceVersion's spec. */
export function bundleFiles(
  name,
  version,
  { crds = [crdObject("kites")], rules = [], app = name, csv, objects = [] } = {},
) {
  const labels = { app };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: "registry.example/operator:1" }] } };
  const spec = {
    version,
    installModes: [{ type: "AllNamespaces", supported: true }],
    install: {
      strategy: "deployment",
      spec: {
        deployments: [{ name, spec: { replicas: 0, selector: { matchLabels: labels }, template } }],
        clusterPermissions: rules.length > 0 ? [{ serviceAccountName: name, rules }] : [],
      },
    },
    ...csv,
  };
  const metadata = { name: `${name}.v${version}` };
  const manifests = [
    { apiVersion: "operators.coreos.com/v1alpha1", kind: "ClusterServiceVersion", metadata, spec },
    ...crds,
    ...objects,
  ];
  return {
    "metadata/annotations.yaml": `annotations:\n  operators.operatorframework.io.bundle.package.v1: ${name}\n`,
    ...Object.fromEntries(manifests.map((object, index) => [`manifests/${index}.json`, JSON.stringify(object)])),
  };
}

export const rule = (resource, verb = "get", group = "") => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [verb],
});

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A package's records, with each bundle's image as a tag in that repository. */
export function packageIn(repository, name, versions) {
  return packageRecords(name, versions).map((record) => {
    const version = record.name.slice(`${name}.v`.length);
    return record.image ? { ...record, image: `${repository}:${version}`, relatedImages: [] } : record;
  });
}
