import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { MAX_HINTS } from "../../../src/api/status.ts";
import { directoryEntries } from "../../../src/unpack/sources/local/directory.ts";
import { writeRevision } from "../../../src/store/write/revision.ts";
import { usableCpus } from "../../../src/fbc/pipeline/cpus.ts";
import { digestOf, generateCatalog, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { file, pipelineOptions, streamOf, tarOf, unpack, unpackRecords } from "../../support/pipeline.ts";

const parseLines = (bytes) =>
  bytes
    .toString()
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const note = (path, name) => file(path, JSON.stringify({ schema: "note", name }));
const link = (path, target) => ({ kind: "symlink", path, target });
const remove = (path, ...spare) => ({ kind: "remove", path, spare: new Set(spare) });
const namesIn = async (entries) =>
  parseLines((await unpack(entries)).text)
    .map(({ name }) => name)
    .join("");
const entriesOf = (directory) => directoryEntries(directory, new AbortController().signal);

test.each([
  ["walk order, whatever the arrival", [note("a.json", "3"), note("a/z", "2"), note("B", "1")], "123"],
  ["a later file", [file("a", "not: ["), note("a", "1")], "1"],
  [
    "a file over a directory, and the reverse",
    [note("a/x", "0"), note("a", "1"), note("b", "0"), note("b/x", "2")],
    "12",
  ],
  ["a removal", [file("a/x", "["), note("ab", "1"), remove("a")], "1"],
  ["a removal that spares", [note("a/b/x", "0"), note("a/b/y", "1"), remove("a", "a/b/y")], "1"],
  ["a removal of all", [note("a", "0"), note("b/c", "1"), remove("", "b/c"), note("d", "2")], "12"],
  [
    "a late .indexignore",
    [file("README", "Hello"), link("x", "/"), note("a", "1"), file(".indexignore", "README\r\nx")],
    "1",
  ],
  [
    "a linked .indexignore",
    [link(".indexignore", ".gitignore"), file(".gitignore", ".*\nb"), note("a", "1"), note("b", "0")],
    "1",
  ],
  ["a link to a later file", [link("a/x", "../b"), note("b", "1")], "11"],
  [
    "a link through a linked directory",
    [link("a", "d/x"), link("d", "e"), note("e/x", "1"), file(".indexignore", "d\ne")],
    "1",
  ],
  [
    "a hard link to a file since replaced",
    [note("b", "1"), { kind: "hardlink", path: "a", target: "b" }, note("b", "2")],
    "12",
  ],
])("the tree honours %s", async (_, entries, names) => {
  expect(await namesIn(entries)).toBe(names);
});

test.each([
  [link("a", "/etc/hosts"), "is outside the catalog"],
  [link("a", "d/../../d/x"), "is outside the catalog"],
  [link("a", "missing"), "does not exist"],
  [link("a", "d"), "is a directory"],
  [link("a", "a"), "leads round in a circle"],
  [{ kind: "hardlink", path: "a", target: "missing" }, "is not a file of the catalog"],
])("the link %j is refused because it %s", async (entry, why) => {
  await expect(unpack([note("d/x", "1"), entry])).rejects.toThrow(new RegExp(`^a: .*which ${why}`));
});

test("the first unreadable file in walk order is named, and the others are counted", async () => {
  await expect(unpack([file("b", "["), file("a", "x: 1\n---\nword\n--- x")])).rejects.toThrow(/^a:3: .*\(1 more file /);
});

test("a record past a limit raises nothing in an ignored file", async () => {
  const entries = [file("big", "x".repeat(500)), note("a", "1"), file(".indexignore", "big")];
  expect((await unpack(entries, { limits: { recordBytes: 100 } })).summary.findings).toBe(0);
});

test.each([
  ["--max-files", [note("a", "1"), link("b", "a"), link("c", "a")], { files: 2 }],
  ["--max-unpacked-bytes", [note("a", "1"), link("b", "a"), link("c", "a")], { unpackedBytes: 60 }],
  ["--max-depth", [note(`${"a/".repeat(50_000)}a`, "1")], {}],
])("a tree past %s is refused", async (flag, entries, limits) => {
  await expect(unpack(entries, { limits })).rejects.toThrow(flag);
});

test("an error of a file's stream passes through, even for an ignored file that is already refused", async () => {
  const error = new Error("connection reset");
  async function* content() {
    yield Buffer.from("--- nonsense\n");
    throw error;
  }
  await expect(unpack([file(".indexignore", "a"), { kind: "file", path: "a", content: content() }])).rejects.toBe(
    error,
  );
});

test("an abort ends the wait for a stalled source and leaves no scratch", async () => {
  const controller = new AbortController();
  const scratch = temporaryDirectory();
  async function* stalled() {
    yield note("a", "1");
    controller.abort(new Error("stop"));
    await new Promise(() => {});
  }
  await expect(unpack(stalled(), { scratch, signal: controller.signal })).rejects.toThrow("stop");
  expect(readdirSync(scratch)).toEqual([]);
});

describe.each([
  ["small files", { packages: 3 }],
  ["large JSON files", { packages: 8, bundles: 10, bundleBytes: 60_000 }],
  ["one large YAML file", { packages: 8, bundles: 10, bundleBytes: 60_000, format: "yaml", oneFile: true }],
])("the archive of %s", (_, shape) => {
  test("holds the records, an index into them, and the graphs", async () => {
    const directory = temporaryDirectory();
    const expected = generateCatalog(directory, shape);
    const { files, graphs } = await unpack(entriesOf(directory));
    expect(digestOf(files.records)).toBe(`sha256:${expected.sha256}`);
    const index = parseLines(files.index);
    expect(index).toHaveLength(expected.bundles + 2 * expected.packages);
    let offset = 0;
    for (const [schema, owner, name, length] of index) {
      const record = JSON.parse(files.records.subarray(offset, (offset += length)));
      expect([record.schema, record.package ?? "", record.name]).toEqual([schema, owner, name]);
    }
    expect(parseLines(files.graphs)).toEqual(graphs);
  });
});

test("small and large files join in order, and a catalog may be empty", async () => {
  const large = (path) => file(path, JSON.stringify({ schema: "note", text: path.repeat(100_000) }));
  for (const entries of [[large("d"), note("a", "1"), large("b"), note("c", "2"), note("e", "3")], []]) {
    const { files, text } = await unpack(entries);
    expect(files.records.toString()).toBe(text);
  }
});

test("an archive can be read again after a try that was cut, and not after disposal", async () => {
  const catalog = await writeRevision(streamOf([note("a", "1")]), pipelineOptions());
  const first = await buffer(tarOf(catalog));
  for await (const _ of tarOf(catalog)) break;
  expect(await buffer(tarOf(catalog))).toEqual(first);
  await catalog.dispose();
  await expect(buffer(tarOf(catalog))).rejects.toThrow();
});

test("hints are those of the end, up to the most that a status holds", async () => {
  const hints = new Set(["stale"]);
  async function* entries() {
    yield note("a", "1");
    hints.clear();
    for (let i = 0; i < 200; i++) hints.add(`hint-${i}`);
  }
  expect((await unpack(entries(), { hints })).manifest.result.hints).toEqual([...hints].slice(0, MAX_HINTS));
});

const csv = { kind: "ClusterServiceVersion", spec: { displayName: "The A", description: "Does\nthings." } };

test.each([
  ["olm.csv.metadata", csv.spec],
  ["olm.bundle.object", { data: Buffer.from(JSON.stringify(csv)).toString("base64") }],
])("a package is summarised from the %s of its default head", async (type, value) => {
  const records = packageRecords("a", ["1.0.0", "2.0.0"]);
  delete records[0].description;
  records[3].properties.push({ type, value });
  expect(parseLines((await unpackRecords(records)).files.packages)).toEqual([
    {
      name: "a",
      displayName: "The A",
      description: "Does things.",
      defaultChannel: "stable",
      channels: [{ name: "stable", head: "a.v2.0.0", version: "2.0.0" }],
      bundles: 2,
      deprecated: false,
      provides: ["a.example.com/v1/Widget"],
    },
  ]);
});

test("in a directory, a pipe is left out and an absolute link counts only if it stays inside", async () => {
  const root = temporaryDirectory();
  mkdirSync(join(root, "d"));
  writeFileSync(join(root, "a"), "schema: note\nname: x");
  symlinkSync(join(root, "a"), join(root, "d/b"));
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(await namesIn(entriesOf(root))).toBe("xx");
  await expect(unpack(entriesOf(join(root, "d")))).rejects.toThrow("is outside the catalog");
  await expect(unpack(entriesOf(join(root, "none")))).rejects.toMatchObject({ reason: "NotFound" });
});

test.each([
  [{ "cpu.max": "50000 100000\n" }, 1],
  [{ "cpu.max": "max 100000\n" }, availableParallelism()],
  [{ "cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n" }, 1],
  [{}, availableParallelism()],
])("the CPU limit %j allows %i threads", (files, count) => {
  const cgroup = temporaryDirectory();
  mkdirSync(join(cgroup, "cpu"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cgroup, name), text);
  expect(usableCpus(cgroup)).toBe(count);
});

/** Root may read any file, so under root the source is read as nobody. */
async function* asNobody(entries) {
  const isRoot = process.geteuid() === 0;
  for await (const entry of entries) {
    const content = entry.content[Symbol.asyncIterator]();
    const next = () => {
      if (isRoot) process.seteuid(65534);
      const step = content.next();
      if (isRoot) process.seteuid(0);
      return step;
    };
    yield { ...entry, content: { [Symbol.asyncIterator]: () => ({ next }) } };
  }
}

test("a file that this user may not read is refused by name, unless it is ignored", async () => {
  const directory = temporaryDirectory();
  chmodSync(directory, 0o755);
  writeFileSync(join(directory, "a"), '{"schema":"note","name":"1"}');
  writeFileSync(join(directory, "key"), "secret", { mode: 0 });
  await expect(unpack(asNobody(entriesOf(directory)))).rejects.toThrow(/^key: permission denied.*\.indexignore/);
  writeFileSync(join(directory, ".indexignore"), "key");
  expect(await namesIn(asNobody(entriesOf(directory)))).toBe("1");
});
