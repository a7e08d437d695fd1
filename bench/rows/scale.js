// Each of these runs under the shipped memory limits, and fails if it does not fit.
import { createHash } from "node:crypto";
import { canonicalLines, packageRecords } from "../../test/support/catalogs.ts";
import { pushImage } from "../images.js";
import { alternate, atMost, compared, jobMemory, mebibytes, median, seconds, timed } from "../measure.js";

export async function tenfold({ cluster, inputs, rounds, oneFile }) {
  const [once, tenTimes] = [await inputs.large("json"), await inputs.tenfold({ oneFile })];
  let peak = 0;
  const unpack = (image) => async () => {
    const round = await cluster.unpackOnce(image);
    peak = Math.max(peak, round.peakMiB);
    return round.seconds;
  };
  const medians = await alternate(rounds, unpack(tenTimes), unpack(once));
  return [compared("create to Ready", medians, seconds, atMost, 11), jobMemory(peak)];
}

export async function hundredCatalogs({ cluster, inputs, rounds }) {
  const image = await inputs.small();
  const names = Array.from({ length: 100 }, (_, index) => `bench-${index}`);
  const times = [];
  for (let round = 0; round < rounds; round++) {
    await cluster.clear();
    times.push(await timed(() => Promise.all(names.map((name) => cluster.createCatalog(name, image)))));
    for (const name of names) await cluster.requireServed(name, image);
  }
  return [{ work: "70 kB each, until the last is Ready", ours: seconds(median(times)) }];
}

/** As many files as the default limit allows, with one record each. */
export function mostFiles(run) {
  const versions = Array.from({ length: 8 }, (_, minor) => `1.${minor}.0`);
  function* files() {
    for (let index = 0; index < 50_000; index++) {
      const name = `operator-${String(index).padStart(5, "0")}`;
      for (const [at, record] of packageRecords(name, versions).entries()) yield fileOf(`${name}/${at}`, record);
    }
  }
  return extreme(run, "most-files", "500,000 files", files);
}

/** A record that is close to the default limit. */
export function largestRecord(run) {
  const [owner, channel, bundle] = packageRecords("operator");
  const manifest = JSON.stringify({ kind: "ConfigMap", data: { notes: "an operator ".repeat(3_750_000) } });
  bundle.properties.push({ type: "olm.bundle.object", value: { data: Buffer.from(manifest).toString("base64") } });
  const files = () => [owner, channel, bundle].map((record, at) => fileOf(at, record));
  return extreme(run, "largest-record", "one record of 60 MB", files);
}

const fileOf = (name, record) => [`configs/${name}.json`, Buffer.from(canonicalLines([record]))];

async function extreme({ cluster, rounds }, name, work, canonicalFiles) {
  const hash = createHash("sha256");
  for (const [, content] of canonicalFiles()) hash.update(content);
  const image = await pushImage(name, hash.digest("hex"), canonicalFiles());
  const results = [];
  for (let round = 0; round < rounds; round++) results.push(await cluster.unpackOnce(image));
  return [
    { work: `${work}, create to Ready`, ours: seconds(median(results.map((result) => result.seconds))) },
    { work: "the Job's peak memory", ours: mebibytes(Math.max(...results.map(({ peakMiB }) => peakMiB))) },
  ];
}
