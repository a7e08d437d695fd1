import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageLines, sha256, temporaryDirectory } from "../../support/catalogs.ts";
import { runPlugin, startDownload, recordsOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";

/** A data folder with one Catalog whose source is gone. */
async function stored(data = temporaryDirectory()) {
  const download = await startDownload(onTestFinished);
  download.offer(recordsOf({ a: ["1.0.0"] }));
  const file = join(temporaryDirectory(), "manifests.yaml");
  const objects = [
    { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { token: "guessable" } },
    {
      apiVersion: "catalogd.operatorframework.io/v1beta1",
      kind: "Catalog",
      metadata: { name: "c" },
      spec: { source: download.source({ authSecret: "login" }) },
    },
  ];
  fs.writeFileSync(file, objects.map((it) => JSON.stringify(it)).join("\n---\n"));
  async function start(folder = data) {
    const server = await startServe(["-f", file, "--data-dir", folder]);
    onTestFinished(() => server.stop());
    await server.until(async () => (await server.status("c")).revision);
    return Object.assign(server, { all: async () => (await fetch(`${server.url}/catalogs/c/all.json`)).text() });
  }
  const first = await start();
  const status = await first.status("c");
  await first.stop("SIGTERM");
  return { data, start, status, download };
}

test.each(["", '{"format":1,"cata'])(
  "a status file that holds %j is set aside by name, and its catalog is served",
  async (text) => {
    const { data, start, download } = await stored();
    download.offer();
    const [name] = fs.readdirSync(data, { recursive: true }).filter((path) => /catalogs\/.*\.json$/.test(path));
    fs.writeFileSync(join(data, name), text);
    const server = await start();
    expect([await server.all(), server.stderr]).toEqual([
      packageLines("a"),
      expect.stringContaining(`${String(name)} is damaged`),
    ]);
  },
);

test("serve starts again on a full disk, and serves what is stored", async ({ skip }) => {
  const data = temporaryDirectory();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", data]).status !== 0, "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", data]));
  const { start } = await stored(data);
  expect(() => fs.writeFileSync(join(data, "filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
  const server = await start();
  expect(await server.all()).toBe(packageLines("a"));
  // Its URLs have a new port, which cannot be saved.
  await server.until(async () => (await server.status("c")).conditions[0].reason === "StorageFull");
});

test("the hashes of a Secret differ from one data folder to the next", async () => {
  const { start, status } = await stored();
  const other = await (await start(temporaryDirectory())).status("c");
  expect(other.resolution.request).toBe(status.resolution.request);
  expect(other.resolution.inputs).not.toBe(status.resolution.inputs);
  expect(JSON.stringify(status)).not.toContain(sha256("guessable").slice(0, 16));
});

test.each([
  ["a\u001b[2Jb", "not: [valid", [], "x1b[2j"],
  ["c", "schema: olm.package\nname: a\u202eb", [], "u202e"],
  ["a/b/deep", "{}", ["--max-depth=2"], "a/b/deep"],
  ["c", `{"schema":"a","list":[${"{},".repeat(1_100_000)}{}]}`, [], "values"],
])("a fault in the file %j is named, with nothing raw for the terminal", async (path, text, flags, words) => {
  const directory = temporaryDirectory();
  fs.mkdirSync(join(directory, path, ".."), { recursive: true });
  fs.writeFileSync(join(directory, path), text);
  const { code, stdout, stderr } = await runPlugin(["validate", directory, ...flags]);
  expect([code, (stdout + stderr).toLowerCase()]).toEqual([1, expect.stringContaining(words)]);
  expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});
