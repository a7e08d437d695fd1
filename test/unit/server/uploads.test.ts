import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { packFiles } from "../../../src/store/send.ts";
import { openStore } from "../../../src/store/store.ts";
import { bulkyRecords, editArchive, litterIn, makeRevision, openFilesIn } from "../../support/archives.ts";
import { digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { bearer, log, replyOf, startService } from "../../support/service.ts";
import { untar } from "../../support/untar.ts";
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

function replaceFile(name, content) {
  return (files, manifest) => {
    files.set(name, content);
    manifest.files[name] = { bytes: content.length, digest: digestOf(content) };
  };
}

test.each([
  ["a wrong digest", 422, (_, manifest) => (manifest.revision.digest = digestOf("other"))],
  ["a wrong size", 422, (_, manifest) => manifest.revision.bytes++],
  ["a file that the manifest does not describe", 422, (files) => files.set("graphs.jsonl", "{}\n")],
  ["other records than the digest names", 422, replaceFile("records.jsonl.gz", gzipSync("{}\n"))],
  ["records that are not gzip", 400, replaceFile("records.jsonl.gz", Buffer.from("plain text"))],
  ["records whose gzip is cut", 400, replaceFile("records.jsonl.gz", gzipSync("{}\n").subarray(0, 14))],
  ["an index of other records", 400, replaceFile("index.jsonl", Buffer.from('["a","b","c",0,3]\n'))],
  ["a missing file", 400, (files) => files.delete("index.jsonl")],
  ["no manifest", 400, (files) => files.delete("manifest.json")],
  ["a manifest that is not JSON", 400, (files) => files.set("manifest.json", "{")],
  ["a file outside the revision", 400, (files) => files.set("../../format", "9")],
])("an archive with %s gets %i and changes nothing", async (_, status, edit) => {
  const server = await withJob();
  expectRefusal(server, await server.upload("a", server.job.name, await editArchive(small.tar, edit)), status);
});

test.each([
  ["a part that comes after another file", 400, "UploadFailed", ["index.jsonl", [Buffer.from("\n")]]],
  ["a manifest whose parts add up to too much", 413, "LimitExceeded", ["manifest.json", [Buffer.alloc(2 ** 20, " ")]]],
])("%s gets %i", async (_, status, reason, last) => {
  const server = await withJob();
  const files = [...(await untar(small.tar))].map(([name, content]) => [name, [content]]);
  const tar = await buffer(packFiles([...files, last]));
  expectRefusal(server, await server.upload("a", server.job.name, tar), status, reason);
});

test("bytes after the gzip member are refused, because readers would get them", async () => {
  const server = await withJob();
  for (const junk of [Buffer.alloc(10), Buffer.alloc(2 ** 20), Buffer.from("junk")]) {
    const tar = await editArchive(
      small.tar,
      replaceFile("records.jsonl.gz", Buffer.concat([gzipSync(small.text), junk])),
    );
    expectRefusal(server, await server.upload("a", server.job.name, tar), 400);
  }
});

test("a body that is cut anywhere, or is no tar, gets 400", async () => {
  const server = await withJob();
  const end = small.tar.lastIndexOf("}");
  const cuts = Array.from({ length: Math.floor(end / 128) }, (_, i) => small.tar.subarray(0, i * 128));
  for (const body of [...cuts, Buffer.alloc(4096, "text")]) {
    expectRefusal(server, await server.upload("a", server.job.name, body), 400);
  }
});

test("the limit holds for a declared length, a chunked body, and what gzip hides", async () => {
  const server = await withJob({ limits: { unpackedBytes: 100_000 } });
  const bomb = await editArchive(small.tar, replaceFile("records.jsonl.gz", gzipSync(Buffer.alloc(10 * 2 ** 20))));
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
  await waitFor(() => litterIn(directory).some((path) => path.endsWith("manifest.json")));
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
  expect(await (await openStore(directory, { log })).open(id)).toBeDefined();
});
