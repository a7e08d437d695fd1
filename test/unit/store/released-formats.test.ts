// Each fixture is a data folder that a release wrote, format 1 by c02cb8d and format 2 by d8aedda. It has a served, a
// proposed and an earlier revision, and its source is gone.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { digestOf, temporaryDirectory } from "../../support/catalogs.ts";
import { CLI, startServe } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

function copyOfFixture(format, data = temporaryDirectory()) {
  const fixture = join(import.meta.dirname, `../../fixtures/format-${format}`);
  fs.cpSync(join(fixture, "data"), data, { recursive: true });
  // Listed before a server runs, since listing fails on a folder that the migration removes meanwhile.
  const paths = fs.readdirSync(data, { recursive: true }).map((path) => join(data, path));
  const found = (name) => paths.filter((path) => path.endsWith(name) && fs.existsSync(path));
  const flags = ["-f", join(fixture, "catalog.yaml"), "--data-dir", data];
  const start = async () => {
    const server = await startServe(flags);
    onTestFinished(() => server.stop());
    return server;
  };
  return { data, found, start, command: [CLI, "serve", "--listen", "127.0.0.1:0", ...flags] };
}

async function expectWhole(server) {
  const { revision, proposed, history } = await waitFor(() => server.status("kept"));
  expect([history[0], revision, proposed].map(({ bundles }) => bundles)).toEqual([1, 2, 3]);
  for (const { digest, bundles } of [history[0], revision, proposed]) {
    const read = async (query) =>
      (await fetch(`${server.url}/catalogs/kept/revisions/${digest}/api/v1/${query}`)).text();
    expect(digestOf(await read("all"))).toBe(digest);
    expect((await read("metas?schema=olm.bundle")).trim().split("\n")).toHaveLength(bundles);
    expect(await read("findings")).toContain("orphan");
    expect(JSON.parse(await read("graphs")).graphs.flatMap((graph) => graph.bundles)).toHaveLength(bundles);
    expect((await fetch(`${server.url}/v2/catalogs/kept/manifests/${digest.slice(7)}`)).status).toBe(200);
  }
}

test("format 1 is migrated before anything is served", async () => {
  const { start, found } = copyOfFixture(1);
  const server = await start();
  expect(found("records.jsonl.gz")).toEqual([]);
  await expectWhole(server);
});

test("format 2 opens whole, with the images that its status names", async () => {
  const { start, found } = copyOfFixture(2);
  const images = fs.readFileSync(found(".json")[0], "utf8").match(/(?<=catalogs\/kept@)sha256:\w+/g);
  const server = await start();
  await expectWhole(server);
  const replies = await Promise.all(images.map((image) => fetch(`${server.url}/v2/catalogs/kept/manifests/${image}`)));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
});

test("the migration survives kill -9 after each step", async () => {
  const { data, start, found, command } = copyOfFixture(1);
  const hasBegun = () => fs.existsSync(join(data, "catalog-unpacker/store/packs"));
  for (const isReached of [hasBegun, ...[2, 1, 0].map((left) => () => found("records.jsonl.gz").length <= left)]) {
    const child = spawn(process.execPath, command, { stdio: "ignore" });
    onTestFinished(() => child.kill("SIGKILL"));
    await waitFor(isReached, { interval: 0 });
    child.kill("SIGKILL");
    await once(child, "exit");
  }
  await expectWhole(await start());
});

test.each(["findings.jsonl", "index.jsonl", "manifest.json", "records.jsonl", "records.jsonl.gz"])(
  "a missing %s does not cost the records",
  async (name) => {
    const { found, start } = copyOfFixture(1);
    for (const path of found(name)) fs.rmSync(path);
    await expectWhole(await start());
  },
);

function onFullDisk(skip, spoil = () => {}) {
  const data = temporaryDirectory();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", data]).status !== 0, "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", data]));
  const copy = copyOfFixture(1, data);
  spoil(copy);
  expect(() => fs.writeFileSync(join(data, "filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
  return copy;
}

test("on a full disk the migration makes its own room", async ({ skip }) => {
  await expectWhole(await onFullDisk(skip).start());
});

test("where it cannot, it says so and loses nothing", async ({ skip }) => {
  const spare = ["records.jsonl.gz", "index.jsonl", "packages.jsonl", "graphs.jsonl"];
  const { data, start, command } = onFullDisk(skip, ({ found }) => spare.flatMap(found).forEach((it) => fs.rmSync(it)));
  const { status, stderr } = spawnSync(process.execPath, command, { encoding: "utf8", timeout: 30_000 });
  expect([status, stderr]).toEqual([1, expect.stringContaining("no room to migrate")]);
  fs.rmSync(join(data, "filler"));
  await expectWhole(await start());
});
