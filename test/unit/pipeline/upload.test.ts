import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeRevision } from "../../../src/store/write/revision.ts";
import { sendJson } from "../../../src/server/http/respond.ts";
import { deliveryOf } from "../../../src/store/write/delivery.ts";
import { Upload } from "../../../src/unpack/job/upload.ts";
import { bulkyRecords, packsIn } from "../../support/archives.ts";
import { canonicalLines, digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { file, jsonLines, pipelineOptions, streamOf } from "../../support/pipeline.ts";
import { log, startService } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

const records = bulkyRecords(8 * 2 ** 20);

async function readyToUpload(server, content = records, { sendsAhead = false, entries } = {}) {
  const job = server.world.startJob("a", { key: "0".repeat(32) });
  const tokenFile = join(temporaryDirectory(), "token");
  writeFileSync(tokenFile, job.name);
  const input = { task: { catalog: { name: "a" } }, upload: { url: server.url }, paths: { tokenFile } };
  const upload = new Upload(input, { log, signal: new AbortController().signal });
  const options = { cache: { version: "test", known: await upload.begin() } };
  const { ahead } = upload;
  if (sendsAhead) Object.assign(options, { onChunk: ahead.offer.bind(ahead), onRecords: ahead.announce.bind(ahead) });
  entries ??= streamOf([file("c.json", jsonLines(content))]);
  const catalog = await writeRevision(entries, pipelineOptions(options));
  onTestFinished(catalog.dispose);
  return { job, catalog, upload, send: () => upload.finish((held) => deliveryOf(catalog, [], held)) };
}

async function serving() {
  const server = await startService();
  const first = await readyToUpload(server);
  await first.send();
  server.world.serve("a", { summary: first.job.result.revision, key: first.job.key });
  return { server, first };
}

test("an update of a catalog that is one file sends little more than what is new", async () => {
  const { server, first } = await serving();
  const edited = records.toSpliced(20, 0, ...packageRecords("new"));
  const { job, upload, send } = await readyToUpload(server, edited);
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(edited)));
  expect(upload.sentBytes).toBeLessThan(first.upload.sentBytes / 10);
});

test("the records are with the server by the time that they are checked, and are sent once", async () => {
  const { first } = await serving();
  const server = await startService();
  const { job, upload, send } = await readyToUpload(server, records, { sendsAhead: true });
  await upload.ahead.end();
  expect([upload.sentBytes > first.upload.sentBytes * 0.9, server.store.list()]).toEqual([true, []]);
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
  expect(upload.sentBytes).toBeLessThan(first.upload.sentBytes * 1.1);
});

test("a source that pauses keeps no request open, and the rest follows when it goes on", async () => {
  const { first } = await serving();
  const server = await startService();
  const half = records.length >> 1;
  async function* entries() {
    yield file("a.json", jsonLines(records.slice(0, half)));
    await waitFor(() => packsIn(server.directory).length > 0);
    yield file("b.json", jsonLines(records.slice(half)));
  }
  const { job, upload, send } = await readyToUpload(server, records, { sendsAhead: true, entries: entries() });
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
  expect(upload.sentBytes).toBeLessThan(first.upload.sentBytes * 1.1);
});

test("what the server refused ahead goes with the manifest", async () => {
  const server = await startService();
  const { jobs } = server.world.ports;
  const { identify } = jobs;
  async function* entries() {
    jobs.identify = () => {
      jobs.identify = identify;
      return Promise.reject(new Error("the API server is away"));
    };
    yield file("c.json", jsonLines(records));
  }
  const { job, upload, send } = await readyToUpload(server, records, { sendsAhead: true, entries: entries() });
  await upload.ahead.end();
  expect([jobs.identify, packsIn(server.directory)]).toEqual([identify, []]);
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
});

test("chunks that the server has lost meanwhile are parsed and sent after all", async () => {
  const { server } = await serving();
  const { job, send } = await readyToUpload(server);
  for (const path of packsIn(server.directory)) writeFileSync(path, "");
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
});

test("an upload that is refused for now is made anew, whole", async () => {
  const server = await startService();
  const { job, send } = await readyToUpload(server);
  const { jobs } = server.world.ports;
  const { identify } = jobs;
  jobs.identify = () => {
    jobs.identify = identify;
    return Promise.reject(new Error("the API server is away"));
  };
  expect(await send()).toBeUndefined();
  expect(job.result.revision.digest).toBe(digestOf(canonicalLines(records)));
});

test("a refused upload does not leave its connection half used", async () => {
  const refused = [];
  const server = createServer((request, response) => {
    if (request.method === "PUT") refused.push(request.socket);
    sendJson(response, 403, {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { world } = await startService();
  const { send } = await readyToUpload({ world, url: `http://127.0.0.1:${server.address().port}` });
  expect(await send()).toMatchObject({ reason: "UploadFailed" });
  expect(refused).toHaveLength(1);
  await waitFor(() => refused[0].destroyed, { timeout: 10_000 });
});

test("an upload that is refused for good gives the server's reason", async () => {
  const { send } = await readyToUpload(await startService({ limits: { unpackedBytes: 2 ** 20 } }));
  expect(await send()).toMatchObject({ reason: "LimitExceeded", retry: "onChange" });
});

test("a fault in making the archive is not blamed on the network", async () => {
  const server = await startService();
  const { catalog, send } = await readyToUpload(server);
  await catalog.dispose();
  await expect(send()).rejects.toThrow("disposed of");
  expect(server.store.list()).toEqual([]);
});
