import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { build } from "esbuild";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { archiveOf } from "../../../src/store/send.ts";
import { openStore } from "../../../src/store/store.ts";
import { bulkyRecords, litterIn, makeRevision, storedFile } from "../../support/archives.ts";
import { digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { log } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

let small, bulky;
beforeAll(async () => {
  small = await makeRevision(packageRecords("alpha"));
  bulky = await makeRevision(bulkyRecords(2 * 2 ** 20));
});

const idOf = ({ digest, key }) => ({ catalogUid: "uid", digest, key });
const put = (store, revision) =>
  store.receive(Readable.from([revision.tar]), { maxBytes: 2 ** 30, accept: () => idOf(revision) });

async function collect(chunks) {
  const copies = [];
  for await (const chunk of chunks) copies.push(Buffer.from(chunk));
  return Buffer.concat(copies);
}

const servedDigest = async (store, revision) =>
  digestOf(await collect((await store.open(idOf(revision))).read("records.jsonl")));

async function storeWith(revision) {
  const directory = temporaryDirectory();
  const store = await openStore(directory, { log });
  await put(store, revision);
  const announced = [];
  store.onChange((id) => announced.push(id));
  return { directory, store, announced };
}

function flipByte(path, position = 20) {
  const handle = fs.openSync(path, "r+");
  fs.writeSync(handle, Buffer.from([fs.readFileSync(path)[position] ^ 1]), 0, 1, position);
  fs.closeSync(handle);
}

test("a revision survives a restart, which clears litter and leaves lost+found alone", async () => {
  const { directory, store } = await storeWith(small);
  fs.mkdirSync(join(directory, "lost+found"));
  fs.mkdirSync(join(directory, "scratch/half/done"), { recursive: true });
  const reopened = await openStore(directory, { log });
  expect(await servedDigest(reopened, small)).toBe(small.digest);
  expect(reopened.bytes()).toBe(store.bytes());
  expect(litterIn(directory)).toEqual([]);
  expect(fs.existsSync(join(directory, "lost+found"))).toBe(true);
});

test("a newer format is refused before anything is touched", async () => {
  const { directory } = await storeWith(small);
  fs.writeFileSync(join(directory, "format"), "2\n");
  fs.writeFileSync(join(directory, "scratch/theirs"), "");
  await expect(openStore(directory, { log })).rejects.toMatchObject({
    reason: "InvalidConfiguration",
    message: expect.stringContaining("has format 2"),
  });
  expect(litterIn(directory)).toEqual(["theirs"]);
});

test("repeats, even at once, store one revision and announce it once", async () => {
  const { directory, store, announced } = await storeWith(small);
  await Promise.all([put(store, bulky), put(store, bulky), put(store, bulky)]);
  expect(announced).toEqual([idOf(bulky)]);
  expect(store.list()).toHaveLength(2);
  expect(litterIn(directory)).toEqual([]);
});

const FILES = ["records.jsonl", "records.jsonl.gz", "index.jsonl", "packages.jsonl", "graphs.jsonl", "manifest.json"];

test.each(FILES)("a flipped bit in %s drops the copy, and the next delivery replaces it", async (name) => {
  const { directory, store, announced } = await storeWith(small);
  flipByte(storedFile(directory, small, name));
  expect(await store.open(idOf(small))).toBeUndefined();
  expect(announced).toEqual([idOf(small)]);
  expect(fs.readdirSync(join(directory, "revisions"))).toEqual([]);
  await put(store, small);
  expect(await servedDigest(store, small)).toBe(small.digest);
});

test("damage done while the process was down is found on first use", async () => {
  const { directory } = await storeWith(small);
  flipByte(storedFile(directory, small, "records.jsonl"));
  expect(await (await openStore(directory, { log })).open(idOf(small))).toBeUndefined();
});

test("a file that was only touched is verified and kept", async () => {
  const { directory, store, announced } = await storeWith(small);
  fs.utimesSync(storedFile(directory, small, "records.jsonl"), new Date(), new Date());
  expect(await servedDigest(store, small)).toBe(small.digest);
  expect(announced).toEqual([]);
});

test("a scrub reads again only what was verified before the given time", async () => {
  const { store } = await storeWith(small);
  const first = await store.open(idOf(small));
  await store.scrub(idOf(small), 0);
  expect(await store.open(idOf(small))).toBe(first);
  await store.scrub(idOf(small), Number.POSITIVE_INFINITY);
  expect(await store.open(idOf(small))).not.toBe(first);
});

test("a read fails rather than give bytes that changed under it", async () => {
  const { directory, store } = await storeWith(bulky);
  const chunks = (await store.open(idOf(bulky))).read("records.jsonl");
  await chunks.next();
  flipByte(storedFile(directory, bulky, "records.jsonl"), 2 ** 20);
  await expect(chunks.next()).rejects.toThrow("changed while it was read");
});

test("a directory that is emptied under the store is set up again", async () => {
  const { directory, store } = await storeWith(small);
  for (const name of fs.readdirSync(directory)) fs.rmSync(join(directory, name), { recursive: true });
  expect(await store.open(idOf(small))).toBeUndefined();
  await put(store, small);
  expect(await servedDigest(await openStore(directory, { log }), small)).toBe(small.digest);
});

test("a sweep spares what is wanted and what is within its grace", async () => {
  const { store } = await storeWith(small);
  await put(store, bulky);
  const isWanted = ({ digest }) => digest === small.digest;
  await store.sweep(isWanted, 3_600_000);
  expect(store.list()).toHaveLength(2);
  await store.sweep(isWanted, 0);
  expect(store.list()).toEqual([idOf(small)]);
});

test("the archive that a store sends is one that tar reads", async () => {
  const { store } = await storeWith(bulky);
  const input = await collect(archiveOf(await store.open(idOf(bulky))));
  const manifest = JSON.parse(execFileSync("tar", ["-xOf", "-", "manifest.json"], { input }));
  expect(manifest.revision.digest).toBe(bulky.digest);
});

const CHURN = `
  import { createReadStream } from "node:fs";
  import { openStore } from "./src/store/store.ts";
  const [directory, tar] = process.argv.slice(2);
  const store = await openStore(directory, { log: { info() {}, error() {} } });
  console.log("ready");
  for (let i = 0; ; i++) {
    const key = String(i).padStart(32, "0");
    const accept = ({ revision }) => ({ catalogUid: "churn", digest: revision.digest, key });
    await store.receive(createReadStream(tar), { maxBytes: 2 ** 30, accept });
    await store.sweep((id) => id.catalogUid !== "churn" || id.key === key, 0);
  }`;

test("kill -9 amid deliveries and sweeps leaves only whole revisions", async () => {
  const { directory } = await storeWith(small);
  const [script, tar] = ["churn.cjs", "revision.tar"].map((name) => join(temporaryDirectory(), name));
  fs.writeFileSync(tar, bulky.tar);
  const contents = CHURN.replace(/const \[directory[^]*/, "(async () => { $& })();");
  await build({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile: script });

  // Each round kills a little further into a delivery, judged by the files in its scratch folder.
  for (const files of [1, 3, 4, 6, 7, 8]) {
    const child = spawn(process.execPath, [script, directory, tar], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => child.kill("SIGKILL"));
    await once(child.stdout, "data");
    await waitFor(() => litterIn(directory).length >= files, { interval: 0 });
    child.kill("SIGKILL");
    await once(child, "exit");

    const store = await openStore(directory, { log });
    const folders = fs.readdirSync(join(directory, "revisions"));
    const opened = await Promise.all(store.list().map((id) => store.open(id)));
    expect(opened.filter(Boolean)).toHaveLength(folders.length);
    expect(await servedDigest(store, small)).toBe(small.digest);
    expect(litterIn(directory)).toEqual([]);
  }
});
