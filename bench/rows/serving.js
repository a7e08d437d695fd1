import { Agent } from "node:https";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import {
  alternate,
  atLeast,
  compared,
  mebibytes,
  percentile,
  perSecond,
  requestRate,
  requireDigest,
  timed,
} from "../measure.js";
import { startNginx } from "../nginx.js";

const NAME = "bench-served";
const PROBE_INTERVAL_MS = 5;
const REST_MS = 5000;

const milliseconds = (value) => `${(value * 1000).toFixed(1)} ms`;

async function serveLarge(cluster, inputs) {
  const image = await inputs.large("json");
  await cluster.createCatalog(NAME, image);
  return image;
}

export async function all({ cluster, inputs, rounds }) {
  const { sha256 } = await serveLarge(cluster, inputs);
  const body = await buffer(await cluster.read(NAME, "all", { headers: { "accept-encoding": "gzip" } }));
  await requireDigest([gunzipSync(body)], sha256, "all");
  const medians = await againstNginx(cluster, rounds, "all", body, ["--connections=4", "-HAccept-Encoding: gzip"]);
  return [compared("gzip, 4 connections, TLS", medians, perSecond, atLeast, 0.7)];
}

export async function metas({ cluster, inputs, rounds }) {
  const { route, body } = await smallRecord(cluster, await serveLarge(cluster, inputs));
  const medians = await againstNginx(cluster, rounds, route, body, ["--connections=16"]);
  return [compared(`one record of ${body.length} bytes, 16 connections, TLS`, medians, perSecond, atLeast, 0.3)];
}

/** The first channel of the catalog, and the query that gives exactly it. */
async function smallRecord(cluster, { sha256 }) {
  const records = await buffer(await cluster.read(NAME, "all"));
  await requireDigest([records], sha256, "all");
  const at = records.indexOf('"schema":"olm.channel"}\n');
  const body = records.subarray(records.lastIndexOf("\n", at) + 1, records.indexOf("\n", at) + 1);
  const { schema, package: packageName, name } = JSON.parse(body);
  const route = `metas?${new URLSearchParams({ schema, package: packageName, name }).toString()}`;
  await requireAnswer(cluster, { route, body });
  return { route, body };
}

async function requireAnswer(cluster, { route, body }, options) {
  if (!body.equals(await buffer(await cluster.read(NAME, route, options)))) throw new Error(`${route} is wrong`);
}

async function againstNginx(cluster, rounds, route, body, flags) {
  const nginx = await startNginx(cluster.server, body);
  const load = (url) => () => requestRate(url, flags);
  return alternate(rounds, load(cluster.urlOf(NAME, route)), load(nginx.url)).finally(nginx.stop);
}

export async function stalledReaders({ cluster, inputs }) {
  await serveLarge(cluster, inputs);
  const ask = (index) =>
    cluster.read(NAME, "metas?schema=olm.bundle", {
      agent: false,
      headers: { "accept-encoding": index % 2 ? "gzip" : "identity" },
    });
  const readers = await Promise.all(Array.from({ length: 300 }, (_, index) => ask(index)));
  await sleep(REST_MS);
  for (const reader of readers) reader.destroy();
  return [{ work: "the server's peak so far, after 300 that read nothing", ours: mebibytes(cluster.serverPeakMiB()) }];
}

export async function metasDuringUpload({ cluster, inputs, rounds }) {
  const tenfold = await inputs.tenfold({ oneFile: false });
  const query = await smallRecord(cluster, await serveLarge(cluster, inputs));
  const p99 = (samples) =>
    percentile(
      samples.map(({ seconds }) => seconds),
      0.99,
    );
  const atRest = async () => p99((await probing(cluster, query, sleep(REST_MS))).samples);
  const duringUpload = async () => {
    const { samples, result } = await probing(cluster, query, cluster.unpackOnce(tenfold));
    return p99(samples.filter(({ sent }) => sent >= result.uploadStart && sent <= result.uploadEnd));
  };
  return [
    compared("99th percentile, against that at rest", await alternate(rounds, duringUpload, atRest), milliseconds),
  ];
}

/** Asks at a steady rate until `work` ends, whether or not answers come, so that a stall counts for its whole length. */
async function probing(cluster, query, work) {
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });
  const probes = [];
  const probe = async () => ({
    sent: Date.now(),
    seconds: await timed(() => requireAnswer(cluster, query, { agent })),
  });
  const timer = setInterval(() => probes.push(probe()), PROBE_INTERVAL_MS);
  const result = await work.finally(() => clearInterval(timer));
  return { result, samples: await Promise.all(probes).finally(() => agent.destroy()) };
}
