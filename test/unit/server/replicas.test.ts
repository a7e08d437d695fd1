import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { namedRevisions } from "../../../src/server/replication/named-revisions.ts";
import { bulkyRecords, damage, litterIn, makeRevision } from "../../support/archives.ts";
import { packageRecords } from "../../support/catalogs.ts";
import { startReplica, startService, World } from "../../support/service.ts";
import { freePort, waitFor } from "../../support/wait.ts";

let first, second;
beforeAll(async () => {
  [first, second] = await Promise.all(["alpha", "beta"].map((name) => makeRevision(packageRecords(name))));
});

async function faultyPeer(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}

/** Answers as a replica that holds the revision does. */
function sendCopy({ method }, response, { manifest, tar }) {
  if (method === "POST") response.end(tar);
  else response.setHeader("content-type", "application/json").end(JSON.stringify(manifest));
}

test("a replica copies only the chunks that it lacks", async () => {
  const [one, two] = [await startReplica(), await startReplica()];
  const records = bulkyRecords(4 * 2 ** 20);
  two.knows(one);
  await two.service.revisions.obtain(await one.deliver("a", await makeRevision(records)));
  const id = await one.deliver("a", await makeRevision([...records, ...first.records]));
  await one.store.settled();
  const { chunks } = one.store.of(id.catalogUid);
  const sent = vi.spyOn(chunks, "read");
  expect(await two.service.revisions.obtain(id)).toBe("here");
  expect(sent.mock.calls.length).toBeLessThan(chunks.ids().length / 3);
});

test("a replica that cannot be reached is not taken for one with no copy", async () => {
  const [one, two] = [await startReplica(), await startReplica()];
  const id = { catalogUid: "uid-a", digest: first.digest, key: first.key };
  two.knows(one);
  expect(await two.service.revisions.obtain(id)).toBe("absent");
  two.knows({ url: `http://127.0.0.1:${await freePort()}` }, false);
  expect(await two.service.revisions.obtain(id)).toBe("unknown");
});

test("a replica fetches what a Job or a status names, unasked, from a peer that is not ready too", async () => {
  const world = new World();
  const [one, two] = [await startReplica({ world }), await startReplica({ world })];
  const served = await one.publish("a", first);
  two.knows(one, false);
  await one.upload("a", world.startJob("a", second).name, second.tar);
  await waitFor(() => two.store.list().length === 2);
  await one.service.close();
  expect(await two.service.revisions.obtain(served)).toBe("here");
  expect((await two.get("/catalogs/a/all.json")).text).toBe(first.text);
});

test("a fetch that failed is tried again", async () => {
  const two = await startReplica();
  let asked = 0;
  two.knows(
    await faultyPeer((request, response) =>
      asked++ === 0 ? response.writeHead(500).end() : sendCopy(request, response, first),
    ),
  );
  two.world.serve("a", first);
  await waitFor(() => two.store.list().length === 1);
  expect(asked).toBe(3);
});

test("a reader of a damaged copy gets a peer's", async () => {
  const world = new World();
  const [one, two] = [await startReplica({ world }), await startReplica({ world })];
  two.knows(one);
  await two.service.revisions.obtain(await one.publish("a", first));
  await damage(two.directory, first);
  expect((await two.get("/catalogs/a/all.json")).text).toBe(first.text);
});

test("peers that are down, silent, cut off or wrong are passed over", async () => {
  const [one, two] = [await startReplica(), await startReplica({ peerTimeoutMs: 500 })];
  const id = await one.deliver("a", first);
  two.knows({ url: `http://127.0.0.1:${await freePort()}` });
  two.knows(await faultyPeer(() => {}));
  two.knows(await faultyPeer((_, response) => response.write(first.tar.subarray(0, 700))));
  two.knows(await faultyPeer((request, response) => sendCopy(request, response, second)));
  expect(await two.service.revisions.obtain(id)).not.toBe("here");
  expect([two.store.list(), litterIn(two.directory)]).toEqual([[], []]);
  two.knows(one);
  expect(await waitFor(async () => (await two.service.revisions.obtain(id)) === "here")).toBe(true);
});

test("replicate resolves once a second volume holds the revision, however long its download takes", async () => {
  const [one, two] = [await startReplica(), await startReplica({ peerTimeoutMs: 4000 })];
  const id = await one.deliver("a", first);
  one.knows(two);
  const askedAgain = () => waitFor(async () => (await two.metrics.metrics()).includes('route="peer",code="202"'));
  two.knows(await faultyPeer((request, response) => void askedAgain().then(() => sendCopy(request, response, first))));
  await one.service.revisions.replicate(id);
  expect(two.store.list()).toEqual([id]);
});

test("replicate needs nobody when no peer is ready, and fails in steady words when a ready one is away", async () => {
  const one = await startReplica();
  const id = await one.deliver("a", first);
  const away = { url: `http://127.0.0.1:${await freePort()}` };
  one.knows(away, false);
  await one.service.revisions.replicate(id);
  one.knows(away);
  await expect(one.service.revisions.replicate(id)).rejects.toMatchObject({
    reason: "ReplicationFailed",
    message: expect.stringMatching(/^\D*replica-1 cannot be reached \(ECONNREFUSED\)\D*$/),
  });
});

test("every naming counts, the served revisions first and the history last", () => {
  const named = (digest) => ({ key: "k", digest: `sha256:${digest}` });
  const status = { history: [named("old")], restore: named("lost"), attempt: { key: "k" }, proposed: named("held") };
  const catalogs = [
    { metadata: { uid: "a" }, status },
    { metadata: { uid: "b" }, status: { revision: named("served"), attempt: named("tried") } },
  ];
  const jobs = [{ catalog: { uid: "a" }, key: "job", result: { revision: named("noted") } }, { catalog: { uid: "b" } }];
  const digests = [...namedRevisions(catalogs, jobs).values()].map(({ digest }) => digest.slice(7));
  expect(digests).toEqual(["served", "held", "lost", "tried", "noted", "old"]);
});

test("nothing is swept before the catalogs are listed, and then only what nothing names", async () => {
  const earlier = await startService();
  const kept = await earlier.publish("a", first);
  await earlier.publish("b", second);
  await earlier.service.close();

  const world = new World();
  let looks = 0;
  world.ports.catalogs.synced = () => looks++ < 0;
  const { store } = await startService({ world, directory: earlier.directory, sweepGraceMs: 20 });
  await waitFor(() => looks > 10);
  expect(store.list()).toHaveLength(2);
  world.serve("a", first);
  world.ports.catalogs.synced = () => true;
  await waitFor(() => store.list().length < 2);
  expect(store.list()).toEqual([kept]);
});

test("damage is found and announced though nobody reads", async () => {
  const { publish, directory, service } = await startService({ scrubMs: 20 });
  await publish("a", first);
  const announced = new Promise((resolve) => service.revisions.onChange(resolve));
  await damage(directory, first);
  expect(await announced).toBe("uid-a");
});
