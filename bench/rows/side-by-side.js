// The same work on this checkout, an earlier commit and perhaps catalogd, each started anew in every round.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pushCommit } from "../../scripts/cluster/earlier.js";
import { temporaryDirectory } from "../../test/support/catalogs.ts";
import { Catalogd } from "../catalogd.js";
import { atLeast, atMost, compared, mebibytes, median, perSecond, requestRate, seconds } from "../measure.js";

const GZIP = "-HAccept-Encoding: gzip";
/** A Job's pod ends after its Catalog is Ready, and must not do so during the next measurement. */
const SETTLE_MS = 2500;
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;

const SMALL_CATALOGS = 30;

/** Each has its target as a ratio to catalogd's figure, or to the earlier commit's, if it has one. */
const LINES = {
  json: ["JSON, create to Ready", seconds, { catalogd: 0.8 }],
  yaml: ["YAML, create to Ready", seconds, { catalogd: 0.5 }],
  small: ["70 kB, create to Ready", seconds],
  update: ["one package added to the YAML, to Ready", seconds, { catalogd: 0.25 }],
  uploaded: ["uploaded for that", megabytes],
  disk: ["disk, one revision", megabytes],
  furtherDisk: ["disk, a further one", megabytes],
  eachGzip: ["each bundle in turn, gzip", perSecond, { baseline: 0.9 }],
  bundlesGzip: ["`metas?schema=olm.bundle`, gzip", perSecond, { baseline: 0.9 }],
  allGzip: ["`all`, gzip", perSecond, { baseline: 0.9 }],
  each: ["each bundle in turn", perSecond, { baseline: 0.9 }],
  all: ["`all`", perSecond, { baseline: 0.9 }],
  serverPeak: ["the server's peak memory", mebibytes, { catalogd: 1.1 }],
  jobPeak: ["a Job's peak memory", mebibytes],
};

export async function sideBySide({ cluster, inputs, rounds, against, catalogd }) {
  const images = {
    json: await inputs.large("json"),
    yaml: await inputs.large("yaml"),
    small: await inputs.small(),
    grown: await inputs.grown(),
  };
  const script = eachBundleScript(await inputs.records("large-json"));
  const earlier = pushCommit(against);
  const results = { baseline: [], catalogd: [], ours: [] };
  for (let round = 0; round < rounds; round++) {
    await cluster.reinstall(earlier);
    results.baseline.push(await measure(cluster, images, script));
    await cluster.reinstall();
    if (catalogd) {
      const theirs = new Catalogd(catalogd);
      await theirs.start();
      results.catalogd.push(await measure(theirs, images, script).finally(() => theirs.stop()));
    }
    results.ours.push(await measure(cluster, images, script));
  }
  return Object.entries(LINES).map(([key, [work, format, target = {}]]) => {
    const [baseline, theirs, ours] = Object.values(results).map((side) => median(side.map((figures) => figures[key])));
    const line = compared(work, { ours, baseline }, format, target.baseline && atLeast, target.baseline);
    if (Number.isNaN(theirs)) return line;
    const reach = target.catalogd ? `of catalogd's, ${atMost(ours / theirs, target.catalogd)}` : line.reach;
    return { ...line, reach, catalogd: `${format(theirs)} (${(ours / theirs).toFixed(2)}x)` };
  });
}

async function measure(subject, images, script) {
  const peaks = [];
  async function settled(name, image, change) {
    const elapsed = await change;
    await subject.requireServed(name, image);
    peaks.push((await subject.jobOf?.(name))?.peakMiB);
    await sleep(SETTLE_MS);
    return elapsed;
  }
  const create = (name, image) => settled(name, image, subject.createCatalog(name, image));
  await create("warm-up", images.small);
  const figures = { small: await create("small", images.small) };
  const empty = await subject.diskBytes();
  figures.yaml = await create("yaml", images.yaml);
  figures.disk = (await subject.diskBytes()) - empty;

  const received = subject.receivedBytes?.();
  const elapsed = await subject.updateCatalog("yaml", images.grown);
  figures.uploaded = subject.receivedBytes?.() - received;
  figures.update = await settled("yaml", images.grown, elapsed);
  figures.furtherDisk = (await subject.diskBytes()) - empty - figures.disk;
  figures.json = await create("json", images.json);

  const rate = (route, ...flags) => requestRate(subject.urlOf("json", route), ["--connections=4", ...flags]);
  figures.eachGzip = await rate("metas", GZIP, `--script=${script}`);
  figures.bundlesGzip = await rate("metas?schema=olm.bundle", GZIP, "--duration=15s");
  figures.allGzip = await rate("all", GZIP, "--duration=15s");
  figures.each = await rate("metas", `--script=${script}`);
  figures.all = await rate("all", "--duration=15s");
  for (let index = 0; index < SMALL_CATALOGS; index++) await subject.createCatalog(`small-${index}`, images.small);
  Object.assign(figures, { serverPeak: subject.serverPeakMiB(), jobPeak: Math.max(...peaks) });
  console.error(
    `  ${JSON.stringify(figures, (_, value) => (typeof value === "number" ? Number(value.toFixed(2)) : value))}`,
  );
  return figures;
}

/** Has wrk ask for one bundle after another, so that no cache of answers helps. */
function eachBundleScript(records) {
  const bundles = records
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ schema }) => schema === "olm.bundle");
  const queries = bundles.map(
    ({ schema, package: owner, name }) => `"?${new URLSearchParams({ schema, package: owner, name }).toString()}"`,
  );
  const path = join(temporaryDirectory(), "each.lua");
  writeFileSync(
    path,
    `local queries, at = {${queries.join()}}, 0
    request = function() at = at % #queries + 1; return wrk.format(nil, wrk.path .. queries[at]) end`,
  );
  return path;
}
