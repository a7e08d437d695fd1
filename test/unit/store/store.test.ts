import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { build } from "esbuild";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { bulkyRecords, damage, litterIn, makeRevision, packsIn } from "../../support/archives.ts";
import { digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { storeIn } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

let small, bulky, grown;
beforeAll(async () => {
  small = await makeRevision([...packageRecords("alpha"), { schema: "olm.channel", package: "orphan", name: "c" }]);
  bulky = await makeRevision(bulkyRecords(4 * 2 ** 20));
  grown = await makeRevision([...bulky.records, ...packageRecords("beta")]);
});

const idOf = ({ digest, key }, catalogUid = "uid") => ({ catalogUid, digest, key });
const put = (store, revision, uid = "uid") =>
  store.of(uid).receive(Readable.from([revision.tar]), { maxBytes: 2 ** 30, accept: () => idOf(revision, uid) });
const keepOnly = (store, revision, graceMs = 0) =>
  store.sweep(
    ({ digest }) => digest === revision?.digest,
    graceMs,
    () => false,
  );

async function collect(chunks) {
  const copies = [];
  for await (const chunk of chunks) copies.push(Buffer.from(chunk));
  return Buffer.concat(copies);
}

const contentOf = async (store, revision, file) => collect((await store.open(idOf(revision))).read(file));
const servedDigest = async (store, revision) => digestOf(await contentOf(store, revision, "records"));

async function storeWith(revision) {
  const directory = temporaryDirectory();
  const store = await storeIn(directory);
  await put(store, revision);
  const announced = [];
  store.onChange((id) => announced.push(id));
  return { directory, store, announced };
}

test("a revision survives a restart, which clears litter and leaves lost+found alone", async () => {
  const { directory, store } = await storeWith(small);
  fs.mkdirSync(join(directory, "lost+found"));
  fs.mkdirSync(join(directory, "scratch/half/done"), { recursive: true });
  const reopened = await storeIn(directory);
  expect(await servedDigest(reopened, small)).toBe(small.digest);
  expect(reopened.bytes()).toBe(store.bytes());
  expect(litterIn(directory)).toEqual([]);
  expect(fs.existsSync(join(directory, "lost+found"))).toBe(true);
});

test("a newer format is refused before anything is touched", async () => {
  const { directory } = await storeWith(small);
  fs.writeFileSync(join(directory, "format"), "3\n");
  fs.writeFileSync(join(directory, "scratch/theirs"), "");
  await expect(storeIn(directory)).rejects.toMatchObject({
    reason: "InvalidConfiguration",
    message: expect.stringContaining("has format 3"),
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

test("revisions of one Catalog share chunks, and those of two Catalogs do not", async () => {
  const { store } = await storeWith(bulky);
  const one = store.bytes();
  await put(store, grown);
  expect(store.bytes()).toBeLessThan(1.1 * one);
  await put(store, bulky, "other");
  expect(store.bytes()).toBeGreaterThan(2 * one);
});

test("a sweep frees only the chunks that no kept revision uses", async () => {
  const { directory, store } = await storeWith(bulky);
  await put(store, grown);
  await keepOnly(store, grown, 3_600_000);
  expect(store.list()).toHaveLength(2);
  await keepOnly(store, grown);
  expect(store.list()).toEqual([idOf(grown)]);
  expect(await servedDigest(await storeIn(directory), grown)).toBe(grown.digest);
  await keepOnly(store, undefined);
  expect(packsIn(directory)).toEqual([]);
});

test("a download keeps its chunks, though its revision is swept", async () => {
  const { directory, store } = await storeWith(bulky);
  // Measuring the image would keep them too.
  await store.settled();
  const parts = [];
  for await (const part of (await store.open(idOf(bulky))).read("records")) {
    if (parts.push(Buffer.from(part)) === 1) await keepOnly(store, undefined);
  }
  expect(digestOf(Buffer.concat(parts))).toBe(bulky.digest);
  await keepOnly(store, undefined);
  expect(packsIn(directory)).toEqual([]);
});

test("a flipped bit in the records keeps the copy from readers until the next delivery mends it", async () => {
  const { directory, store, announced } = await storeWith(small);
  await damage(directory, small);
  expect(await store.open(idOf(small))).toBeUndefined();
  expect(announced).toEqual([idOf(small)]);
  await put(store, small);
  expect(await servedDigest(store, small)).toBe(small.digest);
});

test.each(["index", "packages", "graphs", "findings", "notes"])(
  "a flipped bit in the %s never costs the records, from which it is rebuilt",
  async (file) => {
    const { directory, store } = await storeWith(small);
    await damage(directory, small, file);
    expect(await servedDigest(store, small)).toBe(small.digest);
    expect((await store.open(idOf(small))).has(file)).toBe(false);
    expect(await store.rebuild(idOf(small))).toBe(true);
    expect((await store.open(idOf(small))).isWhole).toBe(true);
    expect((await contentOf(store, small, "findings")).toString()).toContain("orphan");
  },
);

test.each([0, 1])("manifest %i is put back from its twin", async (which) => {
  const { directory } = await storeWith(small);
  const path = join(directory, "manifests", fs.readdirSync(join(directory, "manifests"))[which]);
  const whole = fs.readFileSync(path, "utf8");
  fs.writeFileSync(path, whole.slice(0, -9));
  expect(await servedDigest(await storeIn(directory), small)).toBe(small.digest);
  expect(fs.readFileSync(path, "utf8")).toBe(whole);
});

test("damage done while the process was down is found on first use", async () => {
  const { directory } = await storeWith(small);
  await damage(directory, small);
  expect(await (await storeIn(directory)).open(idOf(small))).toBeUndefined();
});

test("a file that was only touched is verified and kept", async () => {
  const { directory, store, announced } = await storeWith(small);
  fs.utimesSync(packsIn(directory)[0], new Date(), new Date());
  expect(await servedDigest(store, small)).toBe(small.digest);
  expect(announced).toEqual([]);
});

test("a scrub reads again only what was verified before the given time", async () => {
  const { store } = await storeWith(small);
  const [pack] = store.of("uid").chunks.packs;
  const verify = vi.spyOn(pack, "verify");
  await store.open(idOf(small), 0);
  expect(verify).not.toHaveBeenCalled();
  await store.open(idOf(small), performance.now());
  expect(verify).toHaveBeenCalledOnce();
});

test("a read fails rather than give bytes that changed under it", async () => {
  const { directory, store } = await storeWith(bulky);
  const chunks = (await store.open(idOf(bulky))).read("records");
  await chunks.next();
  await damage(directory, bulky);
  await expect(collect(chunks)).rejects.toThrow("changed");
});

test("a directory that is emptied under the store is set up again", async () => {
  const { directory, store } = await storeWith(small);
  for (const name of fs.readdirSync(directory)) fs.rmSync(join(directory, name), { recursive: true });
  expect(await store.open(idOf(small))).toBeUndefined();
  await put(store, small);
  expect(await servedDigest(await storeIn(directory), small)).toBe(small.digest);
});

const CHURN = `
  import { createReadStream } from "node:fs";
  import { openStore } from "./src/store/store.ts";
  const [directory, tar] = process.argv.slice(2);
  const store = await openStore(directory, { log: { info() {}, error() {} } });
  console.log("ready");
  for (let i = 0; ; i++) {
    const accept = (digest) => ({ catalogUid: "churn", digest, key: String(i).padStart(32, "0") });
    await store.of("churn").receive(createReadStream(tar), { maxBytes: 2 ** 30, accept });
    await store.sweep((id) => id.catalogUid !== "churn", 0, () => false);
  }`;

test("kill -9 amid deliveries and sweeps leaves only whole revisions", async () => {
  const { directory } = await storeWith(small);
  const [script, tar] = ["churn.cjs", "revision.tar"].map((name) => join(temporaryDirectory(), name));
  fs.writeFileSync(tar, bulky.tar);
  const contents = CHURN.replace(/const \[directory[^]*/, "(async () => { $& })();");
  await build({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile: script });
  const count = (folder) => fs.readdirSync(join(directory, folder)).length;
  const moments = [() => count("scratch") > 0, () => count("packs") > 1, () => count("manifests") > 2];
  for (const isDue of [...moments, ...moments]) {
    const child = spawn(process.execPath, [script, directory, tar], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => child.kill("SIGKILL"));
    await once(child.stdout, "data");
    await waitFor(isDue, { interval: 0 });
    child.kill("SIGKILL");
    await once(child, "exit");
    const store = await storeIn(directory);
    const opened = await Promise.all(store.list().map((id) => store.open(id)));
    expect(opened).not.toContain(undefined);
    expect(await servedDigest(store, small)).toBe(small.digest);
    expect(litterIn(directory)).toEqual([]);
    await keepOnly(store, small);
  }
});
