import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { NO_FACTS } from "../../../src/bundle/facts.ts";
import { BundleCache } from "../../../src/store/bundles/cache.ts";
import { factsEntry, factsName, pullEntry } from "../../../src/store/bundles/entries.ts";
import { packTar } from "../../../src/store/format/tar.ts";
import { digestOf, temporaryDirectory } from "../../support/catalogs.ts";
import { startReplica, World } from "../../support/service.ts";

const REVISION = digestOf("revision");
const tarOf = (entries) => Readable.from(packTar(entries), { objectMode: false });
const pulled = (image, at = 1) => [
  factsEntry(digestOf(image), NO_FACTS),
  pullEntry(image, REVISION, { job: "j", at, digest: digestOf(image) }),
];

test("the cache stays within its bound across a restart, and forgets a Catalog that is gone", async () => {
  const directory = temporaryDirectory();
  for (const round of [0, 1]) {
    const cache = new BundleCache(directory, 10 * 4096);
    await cache.load();
    await cache.receive("uid", tarOf([1, 2, 3, 4].flatMap((each) => pulled(`${round} ${each}`))));
    expect(readdirSync(directory)).toHaveLength(round === 0 ? 8 : 10);
    if (round === 1) cache.keepOnly(() => false);
  }
  expect(readdirSync(directory)).toEqual([]);
});

test("an entry cannot name a path", async () => {
  const receiving = new BundleCache(temporaryDirectory()).receive("uid", tarOf([["../format", Buffer.from("9")]]));
  await expect(receiving).rejects.toThrow("nothing that a bundle cache holds");
});

test("a replica gets a peer's later word on a bundle, and its facts again when its own are damaged", async () => {
  const world = new World();
  const [one, two] = [await startReplica({ world }), await startReplica({ world })];
  two.knows(one);
  const failure = { reason: "NotFound", message: "not yet", retry: "withBackoff" };
  await two.store.bundles.receive("uid-a", tarOf([pullEntry("image", REVISION, { job: "i", at: 1, failure })]));
  await one.store.bundles.receive("uid-a", tarOf(pulled("image", 2)));
  const { bundles } = two.service;
  const facts = async () =>
    bundles.facts("uid-a", (await bundles.pulls("uid-a", REVISION, ["image"])).get("image").digest);
  expect(await facts()).toEqual(NO_FACTS);
  writeFileSync(join(two.directory, "bundles", `uid-a.${factsName(digestOf("image"))}`), "damaged");
  expect([await facts(), await facts()]).toEqual([undefined, NO_FACTS]);
  expect((await bundles.pulls("uid-b", REVISION, ["image"])).size).toBe(0);
});

test("where tokens can be checked, a bundle's facts need one though its catalog is open", async () => {
  const world = new World();
  const { get } = await startReplica({ world });
  world.set("a", {});
  expect((await get(`/catalogs/a/revisions/${REVISION}/api/v1/bundle?image=x`)).status).toBe(401);
});
