import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { chunkId } from "../../../src/store/format/chunk.ts";
import { deflateBlocks } from "../../../src/store/format/deflate.ts";
import { bulkyRecords, editArchive, litterIn, makeRevision, openFilesIn } from "../../support/archives.ts";
import { packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { bearer, replyOf, startService, storeIn } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

let small, bulky;
beforeAll(async () => {
  small = await makeRevision(packageRecords("alpha"));
  bulky = await makeRevision(bulkyRecords(12 * 2 ** 20));
});

async function withJob(options, field) {
  const server = await startService(options);
  const job = server.world.startJob("a", small, field);
  const beginUpload = () => server.begin("/uploads/a", { method: "PUT", headers: bearer(job.name) });
  return { ...server, job, beginUpload };
}

function expectRefusal({ store, directory, job }, reply, status, reason = "UploadFailed") {
  expect([reply.status, reply.json().reason]).toEqual([status, reason]);
  expect([store.list(), litterIn(directory), job.result]).toEqual([[], [], undefined]);
}

test.each(["attempt", "restore"])("the Job of status.%s may upload, twice too", async (field) => {
  const { upload, job, store } = await withJob({}, field);
  for (const _ of [1, 2]) expect((await upload("a", job.name, small.tar)).status).toBe(201);
  expect(job.result).toEqual({ revision: small.summary, hints: [] });
  expect(store.list()).toEqual([{ catalogUid: "uid-a", digest: small.digest, key: small.key }]);
});

const recreate = (world) => (world.catalogs.get("a").metadata.uid = "another");

test.each([
  ["no token", 401, () => ""],
  ["an invalid token", 401, () => "nonsense"],
  ["a stranger's token", 403, () => "stranger"],
  ["another Catalog's Job", 403, (world) => world.startJob("b", small).name],
  ["the Job of a Catalog that was made again", 403, (world, job) => recreate(world) && job.name],
  ["a superseded Job", 409, (world, job) => world.startJob("a", small) && job.name],
  ["a deleted Catalog's Job", 409, (world, job) => world.catalogs.delete("a") && job.name],
  ["a token that cannot be checked", 503, () => "unknowable"],
])("%s gets %i and changes nothing", async (_, status, tokenOf) => {
  const server = await withJob();
  expectRefusal(server, await server.upload("a", tokenOf(server.world, server.job), small.tar), status);
});

/** Makes a file of the revision this one chunk. */
function replaceFile(name, chunk, bytes, times = 1) {
  return (files, manifest) => {
    files.delete("manifest.json");
    manifest.files[name] = Array(times).fill([chunkId(chunk), bytes]);
    files.set(chunkId(chunk), chunk).set("manifest.json", JSON.stringify(manifest));
  };
}

const blocksOf = (text) => deflateBlocks(Buffer.from(text));

test.each([
  ["a chunk under another's hash", 422, (files, manifest) => files.set(manifest.files.graphs[0][0], blocksOf("{}\n"))],
  ["a wrong size", 422, (_, manifest) => manifest.files.records[0][1]++],
  ["a file outside the revision", 400, (files) => files.set("../../format", "9")],
  ["a chunk that is not compressed", 400, replaceFile("graphs", Buffer.from("plain text"), 10)],
  ["a chunk that would end a reader's stream", 400, replaceFile("graphs", deflateRawSync("{}\n"), 3)],
  ["a chunk that is cut", 400, replaceFile("graphs", blocksOf("{}\n").subarray(0, -3), 3)],
  ["other records than the index describes", 400, replaceFile("records", blocksOf("{}\n"), 3)],
  ["a missing chunk", 412, (files, manifest) => files.delete(manifest.files.index[0][0])],
  ["no result", 400, (_, manifest) => delete manifest.result],
  ["a manifest that is not JSON", 400, (files) => files.set("manifest.json", "{")],
])("an archive with %s gets %i and changes nothing", async (_, status, edit) => {
  const server = await withJob();
  expectRefusal(server, await server.upload("a", server.job.name, await editArchive(small.tar, edit)), status);
});

test("chunks may come ahead of their manifest, and make no revision by themselves", async () => {
  const { upload, job, store, get } = await withJob();
  const chunks = await editArchive(small.tar, (files) => files.delete("manifest.json"));
  expect([(await upload("a", job.name, chunks)).status, store.list()]).toEqual([202, []]);
  expect((await get("/uploads/a", bearer(job.name))).text).toContain(small.manifest.files.records[0][0]);
  const manifest = await editArchive(small.tar, (files) =>
    files.forEach((_, id) => id.includes(".") || files.delete(id)),
  );
  expect((await upload("a", job.name, manifest)).json().digest).toBe(small.digest);
});

/** The revision's chunks, and then the list of its records in the manifest's place. */
const announcing = (revision, edit = () => {}) =>
  editArchive(revision.tar, (files, manifest) => {
    files.delete("manifest.json");
    edit(files.set("records.json", JSON.stringify(manifest.files.records)), manifest);
  });

test.each([
  ["the same records", () => announcing(small)],
  ["other records", () => announcing(bulky)],
  [
    "records that have not arrived",
    () => announcing(small, (files, { files: all }) => files.delete(all.records[0][0])),
  ],
])("a revision has its own digest after %s were announced", async (_, announcement) => {
  const { upload, job, store } = await withJob();
  expect([(await upload("a", job.name, await announcement())).status, store.list()]).toEqual([202, []]);
  expect((await upload("a", job.name, small.tar)).json().digest).toBe(small.digest);
});

/** These chunks alone, as a Job streams what it takes for its records. */
const streamed = (revision, choose) =>
  editArchive(revision.tar, (files, manifest) => {
    const chunks = choose(manifest.files.records.map(([id]) => [`records/${id}`, files.get(id)]));
    files.clear();
    for (const chunk of chunks) files.set(...chunk);
  });

test.each([
  ["in order", (chunks) => chunks],
  ["backwards", (chunks) => chunks.toReversed()],
  ["with a gap", (chunks) => chunks.toSpliced(-3, 1)],
  ["with more after them", (chunks) => [...chunks, [`records/${chunkId(blocksOf("{}\n"))}`, blocksOf("{}\n")]]],
])("a revision has its own digest after its records were streamed %s", async (_, choose) => {
  const { upload, job } = await withJob();
  expect(bulky.manifest.files.records.length).toBeGreaterThan(40);
  expect((await upload("a", job.name, await streamed(bulky, choose))).status).toBe(202);
  expect((await upload("a", job.name, bulky.tar)).json().digest).toBe(bulky.digest);
});

test.each([
  ["under another's hash", 422, ([[name]]) => [[name, blocksOf("{}\n")]]],
  ["that is not compressed", 400, () => [[`records/${chunkId(Buffer.from("plain text"))}`, "plain text"]]],
])("a streamed chunk %s gets %i", async (_, status, choose) => {
  const server = await withJob();
  expectRefusal(server, await server.upload("a", server.job.name, await streamed(small, choose)), status);
  expect((await server.upload("a", server.job.name, small.tar)).json().digest).toBe(small.digest);
});

test.each([
  ["is no list", 400, "UploadFailed", (files) => files.set("records.json", "{}")],
  [
    "is not last",
    400,
    "UploadFailed",
    (files, manifest) => files.set("manifest.json", JSON.stringify(manifest, null, 1)),
  ],
  [
    "is over the limit",
    413,
    "LimitExceeded",
    (files, manifest) => files.set("records.json", JSON.stringify(Array(1000).fill(manifest.files.records[0]))),
  ],
])("an announcement that %s gets %i", async (_, status, reason, edit) => {
  const server = await withJob({ limits: { unpackedBytes: 100_000 } });
  expectRefusal(server, await server.upload("a", server.job.name, await announcing(small, edit)), status, reason);
});

test("a body that is cut anywhere makes no revision, and one that is no tar gets 400", async () => {
  const server = await withJob();
  for (let end = 0; end < small.tar.lastIndexOf("}"); end += 128) {
    expect([202, 400]).toContain((await server.upload("a", server.job.name, small.tar.subarray(0, end))).status);
  }
  expectRefusal(server, await server.upload("a", server.job.name, Buffer.alloc(4096, "text")), 400);
});

test("the limit holds for a declared length, a chunked body, and what compression hides", async () => {
  const server = await withJob({ limits: { unpackedBytes: 100_000 } });
  const bomb = await editArchive(small.tar, replaceFile("records", blocksOf(Buffer.alloc(50_000)), 50_000, 200));
  expectRefusal(server, await server.upload("a", server.job.name, bulky.tar), 413, "LimitExceeded");
  for (const body of [bulky.tar, bomb, Buffer.concat([small.tar, Buffer.alloc(200_000)])]) {
    const request = server.beginUpload();
    request.write(body);
    expectRefusal(server, await replyOf(request.end()), 413, "LimitExceeded");
  }
});

test("a Job that is superseded during its upload gets 409", async () => {
  const server = await withJob();
  const request = server.beginUpload();
  request.write(small.tar.subarray(0, 600));
  await waitFor(() => litterIn(server.directory).length > 0);
  server.world.startJob("a", small);
  expectRefusal(server, await replyOf(request.end(small.tar.subarray(600))), 409);
});

test("a refusal reaches a sender that is still sending, and one that listens only afterwards", async () => {
  const server = await withJob();
  const eager = server.beginUpload();
  eager.write(Buffer.alloc(1024, "text"));
  expectRefusal(server, await replyOf(eager), 400);
  eager.destroy();

  const patient = server.beginUpload();
  const answered = once(patient, "response");
  await once(patient.end(Buffer.alloc(32 * 2 ** 20, "text")), "finish");
  expect((await answered)[0].resume().statusCode).toBe(400);
});

test("a result that cannot be noted gets 503, so that the Job tries again", async () => {
  const { world, upload, job } = await withJob();
  world.ports.jobs.note = () => Promise.reject(new Error("the API server is away"));
  expect(await upload("a", job.name, small.tar)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
});

test.runIf(process.platform === "linux").each([
  ["leave", 60_000, (request) => request.destroy()],
  ["fall silent", 1500, () => {}],
])("uploaders that %s cost no file", async (_, idleTimeoutMs, abandon) => {
  const { beginUpload, directory, store } = await withJob({ idleTimeoutMs });
  const requests = [100, 600, 300_000, bulky.tar.length - 2000, bulky.tar.length].map((length) => {
    const request = beginUpload().on("error", () => {});
    request.write(bulky.tar.subarray(0, length));
    return request;
  });
  await waitFor(() => litterIn(directory).length === requests.length);
  requests.forEach(abandon);
  await waitFor(() => litterIn(directory).length + openFilesIn(directory).length === 0);
  expect(store.list()).toEqual([]);
});

test("a full disk gets 507 and harms nothing that is stored", async ({ skip }) => {
  const directory = temporaryDirectory();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=2m", "tmpfs", directory]).status !== 0, "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", directory]));
  const { world, publish, upload, get } = await startService({ directory });
  const id = await publish("a", small);

  const reply = await upload("a", world.startJob("a", bulky).name, bulky.tar);
  expect([reply.status, reply.json().reason, litterIn(directory)]).toEqual([507, "StorageFull", []]);
  expect((await get("/catalogs/a/all.json")).text).toBe(small.text);
  await publish("b", small);

  expect(() => writeFileSync(join(directory, "filler"), Buffer.alloc(2 ** 22))).toThrow("ENOSPC");
  expect(await (await storeIn(directory)).open(id)).toBeDefined();
});
