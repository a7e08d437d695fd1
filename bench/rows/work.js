// What a filter, installed extensions and a long channel add to the work.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { diffGraphs } from "../../src/fbc/diff/diff.ts";
import { sha256, temporaryDirectory } from "../../test/support/catalogs.ts";
import { startServe } from "../../test/support/process.ts";
import { waitFor } from "../../test/support/wait.ts";
import { alternate, atMost, compared, jobMemory, mebibytes, peakMiBOf, seconds, timed } from "../measure.js";

const fileOf = (content, path = join(temporaryDirectory(), "file")) => (writeFileSync(path, content), path);

export async function filter({ cluster, inputs, rounds }) {
  const image = await inputs.large("json");
  const packages = { headsOnly: true };
  const cut = await inputs.records("large-json", "--filter", fileOf(JSON.stringify({ packages })));
  let peak = 0;
  async function filtered() {
    const round = await cluster.unpackOnce({ ...image, packages, sha256: sha256(cut) });
    peak = Math.max(peak, round.peakMiB);
    return round.seconds;
  }
  const medians = await alternate(rounds, filtered, async () => (await cluster.unpackOnce(image)).seconds);
  return [compared("`headsOnly` against the whole, create to Ready", medians, seconds, atMost, 1), jobMemory(peak)];
}

/** Under `serve`: from the start of an update's Job to the status that holds its revision. */
export async function impact({ inputs, rounds }) {
  const [before, after] = [await inputs.large("json"), await inputs.newest()];
  const records = (await inputs.records("large-json"))
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const oneOfEach = new Map(
    records.filter(({ schema }) => schema === "olm.bundle").map((bundle) => [bundle.package, bundle]),
  );
  const extensions = [...oneOfEach].slice(0, 100).map(([packageName, { name, properties }]) => ({
    apiVersion: "olm.operatorframework.io/v1",
    kind: "ClusterExtension",
    metadata: { name: packageName },
    spec: { source: { catalog: { packageName } } },
    status: {
      install: { bundle: { name, version: properties.find(({ type }) => type === "olm.package").value.version } },
    },
  }));
  let peak = 0;
  const verdict = (installed) => async () => {
    const manifests = ({ ref }, policy) => {
      const spec = {
        source: { type: "image", image: { ref, plainHTTP: true } },
        olm: {},
        publish: { policy, inspectBundles: false },
      };
      const catalog = {
        apiVersion: "catalogd.operatorframework.io/v1beta1",
        kind: "Catalog",
        metadata: { name: "c" },
        spec,
      };
      return [catalog, ...installed].map((object) => JSON.stringify(object)).join("\n---\n");
    };
    const path = fileOf(manifests(before, "Automatic"));
    const server = await startServe(["-f", path]);
    const until = (check) => waitFor(async () => check(await server.status("c")), { timeout: 120_000 });
    await until(({ revision }) => revision);
    fileOf(manifests(after, "Manual"), path);
    await until(({ attempt }) => !attempt.digest);
    const elapsed = await timed(() => until(({ proposed }) => proposed?.impact));
    peak = Math.max(peak, peakMiBOf(server.pid));
    await server.stop("SIGTERM");
    return elapsed;
  };
  const medians = await alternate(rounds, verdict(extensions), verdict([]));
  return [
    compared("an update's verdict with 100 extensions, against none", medians, seconds, atMost, 1.1),
    { work: "the server's peak memory", ours: mebibytes(peak), reach: atMost(peak, 110, " MiB") },
  ];
}

export async function longChannel({ rounds }) {
  function graphOf(length) {
    const bundles = Array.from({ length }, (_, i) => ({ name: `a.v1.${i}.0`, version: `1.${i}.0`, hash: "" }));
    const entries = bundles.map(({ name }, i) => ({ name, skipRange: `>=1.${Math.max(i - 1, 0)}.0 <1.${i}.0` }));
    return [
      { name: "a", hash: "", bundles, channels: [{ name: "c", hash: String(length), entries }], deprecations: [] },
    ];
  }
  const diff = (length) => {
    const [from, to] = [graphOf(length), graphOf(length + 1)];
    return () => timed(() => diffGraphs(from, to));
  };
  const medians = await alternate(rounds, diff(20_000), diff(2000));
  return [
    compared(
      "a diff of 20,000 bundles with ranges, against 2,000",
      medians,
      (it) => `${Math.round(it * 1000)} ms`,
      atMost,
      15,
    ),
  ];
}
