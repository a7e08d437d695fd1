// The fixture is a data folder that c02cb8d wrote: a served, a proposed and an earlier revision. Its source is gone.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { digestOf, temporaryDirectory } from "../../support/catalogs.ts";
import { startServe } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

const FIXTURE = join(import.meta.dirname, "../../fixtures/format-1");

function copyOfFixture(data = temporaryDirectory()) {
  fs.cpSync(join(FIXTURE, "data"), data, { recursive: true });
  // Listed before a server runs, since listing fails on a folder that the migration removes meanwhile.
  const paths = fs.readdirSync(data, { recursive: true });
  const found = (name) => paths.filter((path) => path.endsWith(name) && fs.existsSync(join(data, path)));
  const start = async () => {
    const server = await startServe(["-f", join(FIXTURE, "catalog.yaml"), "--data-dir", data]);
    onTestFinished(() => server.stop());
    return server;
  };
  return { data, found, start, isMigrated: () => found("records.jsonl.gz").length === 0 };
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
  }
}

test("every revision is served while it is migrated, and afterwards", async () => {
  const { start, isMigrated } = copyOfFixture();
  const server = await start();
  do await expectWhole(server);
  while (!isMigrated());
  await expectWhole(server);
  const { revision } = await waitFor(async () => (await server.status("kept")).revision.image && server.status("kept"));
  expect(revision.image).toMatch(/\/catalogs\/kept@sha256:/);
});

test("the migration survives kill -9 after each step", async () => {
  const { start, found } = copyOfFixture();
  const stages = [() => true, ...[2, 1, 0].map((left) => () => found("records.jsonl.gz").length <= left)];
  for (const isReached of stages) {
    const server = await start();
    await waitFor(isReached, { interval: 0 });
    await server.stop("SIGKILL");
  }
  await expectWhole(await start());
});

test.each(["findings.jsonl", "index.jsonl", "manifest.json", "records.jsonl"])(
  "a missing %s does not cost the records",
  async (name) => {
    const { data, found, start, isMigrated } = copyOfFixture();
    for (const path of found(name)) fs.rmSync(join(data, path));
    const server = await start();
    await waitFor(isMigrated);
    await expectWhole(server);
  },
);

test("on a full disk every revision is served as it is, and migrated once there is room", async ({ skip }) => {
  const data = temporaryDirectory();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", data]).status !== 0, "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", data]));
  const { start, isMigrated } = copyOfFixture(data);
  expect(() => fs.writeFileSync(join(data, "filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
  const server = await start();
  await expectWhole(server);
  expect(isMigrated()).toBe(false);
  fs.rmSync(join(data, "filler"));
  await waitFor(isMigrated);
  await expectWhole(server);
});
