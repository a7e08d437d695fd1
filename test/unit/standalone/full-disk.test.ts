import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generateCatalog, temporaryDirectory } from "../../support/catalogs.ts";
import { startServe } from "../../support/process.ts";

test("a full volume is named in the status, the old revision stays served, and more room is enough", async ({
  skip,
}) => {
  const [source, data] = [join(temporaryDirectory(), "c"), temporaryDirectory()];
  const store = join(data, "catalog-unpacker/store");
  mkdirSync(store, { recursive: true });
  const mount = (options) => spawnSync("mount", ["-t", "tmpfs", "-o", options, "tmpfs", store]).status === 0;
  skip(!mount("size=1m"), "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", store]));
  const small = generateCatalog(source, { oneFile: true });
  const server = await startServe([source, "--data-dir", data]);
  onTestFinished(() => server.stop());
  const readyFor = (reason) =>
    server.until(async () => {
      const status = await server.status("c");
      return status.conditions.find(({ type }) => type === "Ready").reason === reason && status;
    });
  await readyFor("Serving");

  const large = generateCatalog(source, { oneFile: true, bundleBytes: 1_000_000 });
  const { revision, contentURL } = await readyFor("StorageFull");
  expect(revision.digest).toBe(`sha256:${small.sha256}`);
  expect((await (await fetch(contentURL)).arrayBuffer()).byteLength).toBe(small.bytes);

  expect(mount("remount,size=20m")).toBe(true);
  await server.until(async () => (await server.status("c")).revision.digest === `sha256:${large.sha256}`);
});
