// Catalogs for tests. The expected bytes are worked out here, without src/, so that they can judge it.
import { execFileSync } from "node:child_process";
import { createCipheriv, createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import yaml from "js-yaml";

/** The test run's own folder, which its teardown removes; outside vitest, this process's. */
function runDirectory() {
  if (!process.env.TEST_RUN_DIRECTORY) {
    const directory = mkdtempSync(join(tmpdir(), "catalog-test-"));
    process.env.TEST_RUN_DIRECTORY = directory;
    process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  }
  return process.env.TEST_RUN_DIRECTORY;
}

/** A new empty folder that is removed after the run. */
export function temporaryDirectory() {
  return mkdtempSync(join(runDirectory(), "t-"));
}

export const sha256 = (content) => createHash("sha256").update(content).digest("hex");
export const digestOf = (content) => `sha256:${sha256(content)}`;

function bundleRecord(name, version) {
  const image = `registry.example/${name}/bundle@sha256:${sha256(`${name} ${version}`)}`;
  return {
    schema: "olm.bundle",
    name: `${name}.v${version}`,
    package: name,
    image,
    properties: [
      { type: "olm.gvk", value: { group: `${name}.example.com`, kind: "Widget", version: "v1" } },
      { type: "olm.package", value: { packageName: name, version } },
    ],
    relatedImages: [{ name: "", image }],
  };
}

/** The images of those bundles exist nowhere, so a Catalog that offers them to OLM must not look inside. */
export const withoutBundles = (spec) =>
  spec.olm || spec.catalogSource ? { ...spec, publish: { inspectBundles: false, ...spec.publish } } : spec;

/** A valid package: its `olm.package`, a `stable` channel in which each version replaces the one before, and its bundles. */
export function packageRecords(name, versions = ["1.0.0"]) {
  const bundles = versions.map((version) => bundleRecord(name, version));
  const entries = bundles.map((bundle, i) => ({ name: bundle.name, ...(i > 0 && { replaces: bundles[i - 1].name }) }));
  return [
    { schema: "olm.package", name, defaultChannel: "stable", description: `The ${name} operator` },
    { schema: "olm.channel", name: "stable", package: name, entries },
    ...bundles,
  ];
}

/** What catalogd serves for these records, provided that their keys are ASCII and not integers. */
export function canonicalLines(records) {
  const sortKeys = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return records.map((record) => `${JSON.stringify(record, sortKeys)}\n`).join("");
}

/** What is served for a catalog of one valid package. */
export const packageLines = (name, versions) => canonicalLines(packageRecords(name, versions));

const WORDS = `the operator manages a cluster of replicas and reconciles each resource when its spec changes, with
  storage backup restore metrics secret volume namespace selector label defaults to optional required field`.split(
  /\s+/,
);

function prose(seed, length) {
  const key = createHash("sha256").update(seed).digest();
  const choices = createCipheriv("aes-256-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(Math.ceil(length / 4)));
  return Array.from(choices, (byte) => WORDS[byte % WORDS.length])
    .join(" ")
    .slice(0, length);
}

/** As in real catalogs, most of a bundle's bytes are an embedded manifest and the rest is its description. */
function bulkProperties(bundle, bytes, seed) {
  const text = prose(`${seed} ${bundle.name}`, Math.ceil(bytes * 0.8));
  const split = Math.floor(text.length / 4);
  const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "notes" }, data: { a: text.slice(split) } };
  const metadata = {
    displayName: bundle.package,
    description: `## Über <${bundle.package}> & "friends"\n\n${text.slice(0, split)}\n`,
    annotations: { createdAt: "2024-01-02T03:04:05Z", certified: "false", build: String(seed) },
    installModes: [{ type: "AllNamespaces", supported: true }],
  };
  return [
    { type: "olm.csv.metadata", value: metadata },
    { type: "olm.bundle.object", value: { data: Buffer.from(JSON.stringify(manifest)).toString("base64") } },
  ];
}

const writers = {
  json: (record) => `${JSON.stringify(record, null, 4)}\n`,
  yaml: (record) => `---\n${yaml.dump(record, { lineWidth: -1, noArrayIndent: true })}`,
};

/**
 * Writes a valid catalog of packages `operator-0000`, `operator-0001`, … with `bundles` versions each (1.0.0, 1.1.0, …).
 * Returns the `sha256` (bare hex) and `bytes` of its canonical JSON Lines, and the numbers of `packages` and `bundles`.
 * `format` and `oneFile` do not change the digest; `seed` does.
 */
export function generateCatalog(directory, options = {}) {
  const { packages = 3, bundles = 3, bundleBytes = 2000, format = "json", oneFile = false, seed = 1 } = options;
  const versions = Array.from({ length: bundles }, (_, minor) => `1.${minor}.0`);
  const hash = createHash("sha256");
  let bytes = 0;
  for (let i = 0; i < packages; i++) {
    const name = `operator-${String(i).padStart(Math.max(4, String(packages).length), "0")}`;
    const file = join(directory, oneFile ? "" : name, `catalog.${format}`);
    mkdirSync(dirname(file), { recursive: true });
    if (!oneFile || i === 0) rmSync(file, { force: true });
    for (const record of packageRecords(name, versions)) {
      record.properties?.push(...bulkProperties(record, bundleBytes, seed));
      appendFileSync(file, writers[format](record));
      const line = canonicalLines([record]);
      hash.update(line);
      bytes += Buffer.byteLength(line);
    }
  }
  return { sha256: hash.digest("hex"), bytes, packages, bundles: packages * bundles };
}

function extractOnce(archive, name) {
  const directory = join(runDirectory(), name);
  if (existsSync(directory)) return directory;
  const staging = temporaryDirectory();
  execFileSync("tar", ["-xf", archive, "-C", staging]);
  try {
    renameSync(join(staging, name), directory);
  } catch (error) {
    if (!existsSync(directory)) throw error;
  }
  return directory;
}

/**
 * A real catalog from CATALOG_DATA with the `sha256` (bare hex), `bytes` and `records` that catalogd serves for it, or
 * undefined without that variable. The whole run shares `directory`, so do not change it.
 */
export function realCatalog(name) {
  const data = process.env.CATALOG_DATA;
  if (!data) return undefined;
  const rows = readFileSync(join(data, "expected.tsv"), "utf8").split("\n");
  const row = rows.map((line) => line.split("\t")).find(([catalog]) => catalog === name);
  if (!row) throw new Error(`expected.tsv in CATALOG_DATA has no catalog named ${name}`);
  const directory = extractOnce(join(data, `${name}.tar.xz`), name);
  return { directory, records: Number(row[1]), bytes: Number(row[2]), sha256: row[3] };
}
