// Damage and a full disk, as readers, Jobs and replicas meet them.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import {
  bulkyRecords,
  damage,
  editArchive,
  makeRevision,
  packsIn,
  withFile,
  withOtherZlib,
} from "../../support/archives.ts";
import { digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { startReplica, startService, storeIn, World } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

// A bit that rots leaves no trace in a file's times.
vi.mock(import("node:fs"), async (original) => {
  const real = await original();
  const timeless =
    (stat) =>
    (...args) => {
      const stats = stat(...args);
      return stats && Object.assign(stats, { mtimeMs: 0, ctimeMs: 0 });
    };
  return { ...real, statSync: timeless(real.statSync), fstatSync: timeless(real.fstatSync) };
});

let first, second;
beforeAll(async () => {
  first = await makeRevision([...bulkyRecords(2 * 2 ** 20), ...packageRecords("alpha")]);
  second = await makeRevision([...first.records, ...packageRecords("beta")]);
});

const API = "/catalogs/a/api/v1";
const allOf = ({ digest }) => `/catalogs/a/revisions/${digest}/api/v1/all`;
const sweep = (store, isWanted = () => true) => store.sweep(isWanted, 0, () => false);

async function recordsIn(store, id) {
  const parts = [];
  for await (const part of (await store.open(id)).read("records")) parts.push(Buffer.from(part));
  return digestOf(Buffer.concat(parts));
}

async function stopped(...revisions) {
  const server = await startService();
  const ids = [];
  for (const revision of revisions) ids.push(await server.publish("a", revision));
  await server.service.close();
  return { ...server, ids };
}

describe("a pack's table", () => {
  const flip = (at) => (pack) => ((pack[at(pack)] ^= 1), pack);
  const table = (pack) => pack.length - 4 - pack.readUInt32LE(pack.length - 4);

  test.each([
    ["a bit in its length", flip((pack) => pack.length - 2)],
    ["a bit in its brackets", flip(table)],
    ["a bit in a hash", flip((pack) => table(pack) + 5)],
    ["a bit in a chunk's length", flip((pack) => table(pack) + 38)],
    ["all of it gone", (pack) => pack.subarray(0, table(pack))],
  ])("with %s costs no chunk, and the pack is set aside", async (_, spoil) => {
    const { directory, ids } = await stopped(first);
    const [path] = packsIn(directory);
    const spoilt = spoil(fs.readFileSync(path));
    fs.writeFileSync(path, spoilt);
    const store = await storeIn(directory);
    expect(await recordsIn(store, ids[0])).toBe(first.digest);
    await sweep(store);
    const aside = fs.readdirSync(join(directory, "damaged"));
    expect(aside.map((name) => fs.readFileSync(join(directory, "damaged", name)).equals(spoilt))).toEqual([true]);
    expect(await recordsIn(await storeIn(directory), ids[0])).toBe(first.digest);
    await startService({ directory, sweepGraceMs: 20 });
    await waitFor(() => fs.readdirSync(join(directory, "damaged")).length === 0);
  });

  test("that is gone together with a chunk costs only that chunk", async () => {
    const { directory, ids } = await stopped(first);
    await damage(directory, first, "records", 2);
    const [path] = packsIn(directory);
    fs.truncateSync(path, table(fs.readFileSync(path)));
    const store = await storeIn(directory);
    expect(await store.open(ids[0])).toBeUndefined();
    const lacking = Object.values(first.manifest.files)
      .flat()
      .filter(([id]) => !store.of("uid-a").chunks.has(id));
    expect(lacking).toEqual([first.manifest.files.records[2]]);
  });
});

describe("a chunk that revisions share", () => {
  test("brings them all back when it is delivered again, across sweeps and a restart", async () => {
    const { directory, world, ids } = await stopped(first, second);
    await damage(directory, first, "records", 1);
    const store = await storeIn(directory);
    for (const id of ids) expect(await store.open(id)).toBeUndefined();
    await sweep(store);
    const { deliver, get } = await startService({ directory, world });
    await deliver("a", second);
    expect(digestOf((await get(allOf(first))).body)).toBe(first.digest);
  });

  test("is mended between replicas that are each damaged elsewhere", async () => {
    const world = new World();
    const [one, two] = [await startReplica({ world }), await startReplica({ world })];
    two.knows(one);
    one.knows(two);
    const id = await one.publish("a", first);
    await two.service.revisions.obtain(id);
    await Promise.all([damage(one.directory, first, "records", 1), damage(two.directory, first, "records", 2)]);
    await Promise.all([one, two].map(({ store }) => store.open(id, performance.now())));
    for (const { get } of [one, two]) expect(digestOf((await get(`${API}/all`)).body)).toBe(first.digest);
  });
});

describe("a bit that changes with no trace", () => {
  const GZIP = { "accept-encoding": "gzip" };

  test.each([
    ["all", `${API}/all`, {}],
    ["all as gzip", `${API}/all`, GZIP],
    ["a range", `${API}/all`, { range: "bytes=0-999999" }],
    ["a package", `${API}/metas?package=bulky`, GZIP],
  ])("never ends up in %s, and is repaired", async (_, path, headers) => {
    const world = new World();
    const [one, two] = [await startReplica({ world }), await startReplica({ world })];
    two.knows(one);
    await two.service.revisions.obtain(await one.publish("a", first));
    const right = digestOf((await two.get(path, headers)).body);
    await damage(two.directory, first, "records", 2);
    const answer = await two.get(path, headers).then(
      ({ body }) => digestOf(body),
      () => "cut off",
    );
    expect([right, "cut off"]).toContain(answer);
    expect(digestOf((await two.get(path, headers)).body)).toBe(right);
  });

  test.each([{}, GZIP])("is not served in a short answer, with %o", async (headers) => {
    const small = await makeRevision(bulkyRecords(2 ** 16));
    const { publish, get, directory } = await startService();
    await publish("a", small);
    const read = () => get(`${API}/metas?package=bulky`, headers);
    const { body } = await read();
    expect(String(headers === GZIP ? gunzipSync(body) : body)).toContain("blob-47");
    await damage(directory, small);
    expect((await read()).status).toBe(503);
  });

  test("is repaired before a record that is asked for by name is sent", async () => {
    const small = await makeRevision(packageRecords("alpha"));
    const world = new World();
    const [one, two] = [await startReplica({ world }), await startReplica({ world })];
    two.knows(one);
    await two.service.revisions.obtain(await one.publish("a", small));
    const read = async () => String((await two.get(`${API}/metas?schema=olm.package&name=alpha`)).body);
    const right = await read();
    expect(JSON.parse(right).name).toBe("alpha");
    await damage(two.directory, small);
    expect(await read()).toBe(right);
  });

  test("makes the next update send that chunk again", async () => {
    const { publish, upload, world, directory, get } = await startService();
    await publish("a", first);
    await damage(directory, first, "records", 1);
    const job = world.startJob("a", second);
    const [lost] = first.manifest.files.records[1];
    const brief = await editArchive(second.tar, (files) => files.delete(lost));
    const refusal = await upload("a", job.name, brief);
    expect([refusal.status, refusal.json().missing]).toEqual([412, [lost]]);
    expect((await upload("a", job.name, second.tar)).status).toBe(201);
    expect(digestOf((await get(`${API}/all`)).body)).toBe(first.digest);
  });
});

test("on a full volume, a revision that is given up frees its room", async ({ skip }) => {
  const directory = temporaryDirectory();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", directory]).status !== 0, "mounting needs root");
  onTestFinished(() => spawnSync("umount", ["-l", directory]));
  const records = bulkyRecords(3 * 2 ** 20);
  const [whole, part] = [await makeRevision(records), await makeRevision(records.toSpliced(12, 20))];
  const store = await storeIn(directory);
  const server = await startService({ store });
  await server.publish("a", whole);
  const id = await server.publish("a", part);
  await server.service.close();
  expect(() => fs.writeFileSync(join(directory, "filler"), Buffer.alloc(2 ** 23))).toThrow("ENOSPC");
  await sweep(store, ({ digest }) => digest === part.digest);
  const { bavail, bsize } = fs.statfsSync(directory);
  expect(bavail * bsize).toBeGreaterThan(0.8 * (whole.tar.length - part.tar.length));
  for (const each of [store, await storeIn(directory)]) expect(await recordsIn(each, id)).toBe(part.digest);
  expect(fs.readdirSync(directory)).not.toContain("damaged");
});

describe("images", () => {
  const manifestAt = (server, reference) => server.get(`/v2/catalogs/a/manifests/${reference}`);

  const imageOf = (server, id) => waitFor(() => server.service.revisions.image(id));

  async function expectPullable(server, digest) {
    const manifest = await manifestAt(server, digest);
    expect(manifest.status).toBe(200);
    const [layer] = manifest.json().layers;
    expect(digestOf((await server.get(`/v2/catalogs/a/blobs/${layer.digest}`)).body)).toBe(layer.digest);
  }

  test.each(["index", "graphs"])("that another zlib packed stay what they are when the %s is rebuilt", async (file) => {
    const other = await withOtherZlib(await makeRevision([...bulkyRecords(2 ** 18), ...packageRecords("alpha")]));
    const server = await startService();
    const id = await server.publish("a", other);
    const digest = await imageOf(server, id);
    await damage(server.directory, other, file);
    await waitFor(async () => (await server.store.open(id)).has(file));
    await expectPullable(server, digest);
    const { body } = await server.get(`${API}/metas?package=bulky`, { "accept-encoding": "gzip" });
    expect(String(gunzipSync(body))).toContain("blob-47");
  });

  test("stay what they are when another zlib delivers the revision again", async () => {
    const server = await startService();
    const digest = await imageOf(server, await server.publish("a", first));
    await server.deliver("a", await withOtherZlib(first));
    await expectPullable(server, digest);
  });

  test("that the status names are pulled from a replica that has another zlib's", async () => {
    const world = new World();
    const [one, two] = [await startReplica({ world }), await startReplica({ world })];
    await two.deliver("a", await withOtherZlib(first));
    const digest = await imageOf(one, await one.publish("a", first));
    two.knows(one);
    world.set("a", { revision: { ...world.entryOf(first), image: `registry.test/catalogs/a@${digest}` } });
    await expectPullable(two, digest);
  });

  test("that nobody has are not found, though an earlier revision is lost", async () => {
    const server = await startService();
    server.world.serve("a", first);
    await server.publish("a", second);
    const replies = [await manifestAt(server, digestOf("")), await server.get(`/v2/catalogs/a/blobs/${digestOf("")}`)];
    expect(replies.map(({ status }) => status)).toEqual([404, 404]);
  });

  test("are asked for again while the served revision is being restored", async () => {
    const server = await startService();
    server.world.serve("a", first);
    expect((await manifestAt(server, digestOf(""))).status).toBe(503);
    server.world.set("a", { lost: first.digest });
    expect((await manifestAt(server, digestOf(""))).status).toBe(404);
  });
});

test("an outdated file is made again for its first reader", async () => {
  const { tar } = await withFile(first, "graphs", () => '{"name":"outdated"}\n');
  const server = await startService();
  await server.publish("a", { ...first, tar: await editArchive(tar, (_, manifest) => delete manifest.versions) });
  expect((await server.get(`${API}/graphs`)).json().graphs.map(({ name }) => name)).toEqual(["alpha", "bulky"]);
});
