import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packArchive } from "../../../src/unpack/job/archive.ts";
import { readCatalog } from "../../../src/fbc/pipeline/catalog.ts";
import { upload } from "../../../src/unpack/job/upload.ts";
import { bulkyRecords } from "../../support/archives.ts";
import { canonicalLines, digestOf, temporaryDirectory } from "../../support/catalogs.ts";
import { file, jsonLines, pipelineOptions, streamOf } from "../../support/pipeline.ts";
import { log, startService } from "../../support/service.ts";

const records = bulkyRecords(8 * 2 ** 20);

async function readyToUpload(options) {
  const server = await startService(options);
  const job = server.world.startJob("a", { key: "0".repeat(32) });
  const tokenFile = join(temporaryDirectory(), "token");
  writeFileSync(tokenFile, job.name);
  const catalog = await readCatalog(streamOf([file("catalog.json", jsonLines(records))]), pipelineOptions());
  onTestFinished(catalog.dispose);
  const task = { task: { catalog: { name: "a" } }, upload: { url: server.url }, paths: { tokenFile } };
  const send = () => upload(() => packArchive(catalog, []), task, { log, signal: new AbortController().signal });
  return { ...server, job, catalog, send };
}

test("an upload that is refused for now is made anew, whole", async () => {
  const { world, job, send } = await readyToUpload();
  const { jobs } = world.ports;
  const { identify } = jobs;
  jobs.identify = () => {
    jobs.identify = identify;
    return Promise.reject(new Error("the API server is away"));
  };
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
});

test("an upload that is refused for good gives the server's reason", async () => {
  const { send } = await readyToUpload({ limits: { unpackedBytes: 2 ** 20 } });
  expect(await send()).toMatchObject({ reason: "LimitExceeded", retry: "onChange" });
});

test("a fault in making the archive is not blamed on the network", async () => {
  const { catalog, store, send } = await readyToUpload();
  await catalog.dispose();
  await expect(send()).rejects.toThrow("disposed of");
  expect(store.list()).toEqual([]);
});
