// What looking inside bundles adds to an update's verdict.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleFiles, packageIn, realBundles } from "../../test/support/bundles.ts";
import { canonicalLines, temporaryDirectory } from "../../test/support/catalogs.ts";
import { clusterExtension } from "../../test/support/olm.ts";
import { startServe } from "../../test/support/process.ts";
import { startRegistry } from "../../test/support/registry.ts";
import { waitFor } from "../../test/support/wait.ts";
import { filesOf } from "../images.js";
import { alternate, atMost, compared, execute, mebibytes, median, peakMiBOf, seconds, timed } from "../measure.js";

const NAMES = Array.from({ length: 20 }, (_, index) => `operator${index}`);
const VERSIONS = ["1.0.0", "1.1.0", "1.2.0", "1.3.0"];

/** Gives the files of a package's nth bundle. A real package with too few repeats its last. */
function bundleMaker() {
  if (!process.env.BUNDLE_DATA) return (name, step) => Object.entries(bundleFiles(name, VERSIONS[step]));
  const root = join(realBundles(), "bundles");
  const packages = readdirSync(root).sort();
  return (name, step) => {
    const folder = join(root, packages[Math.floor((NAMES.indexOf(name) * packages.length) / NAMES.length)]);
    const versions = readdirSync(folder).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return [...filesOf(join(folder, versions[step] ?? versions.at(-1)), ".")];
  };
}

export async function bundles({ rounds }) {
  const [registry, filesFor] = [await startRegistry(), bundleMaker()];
  const refs = [];
  for (const name of NAMES) {
    for (const [step, version] of VERSIONS.entries()) {
      await registry.push(`${name}:${version}`, {
        layers: [[...filesFor(name, step), [`${name}-${version}`, "unique"]]],
      });
      refs.push(`${registry.host}/${name}:${version}`);
    }
  }
  const growths = [];
  async function added() {
    const [without, inside] = [await update(registry, false), await update(registry, true)];
    growths.push(inside.peakMiB - without.peakMiB);
    return inside.elapsed - without.elapsed;
  }
  const exports = () =>
    timed(async () => {
      for (const ref of refs) await execute("crane", ["export", "--insecure", ref, "/dev/null"]);
    });
  const medians = await alternate(rounds, added, exports).finally(() => registry.stop());
  return [
    compared(`what ${refs.length} bundles add to a verdict, against \`crane export\``, medians, seconds, atMost, 2),
    {
      work: "what they add to the server's memory",
      ours: mebibytes(median(growths)),
      reach: atMost(median(growths), 20, " MiB"),
    },
  ];
}

async function update({ host }, inspectBundles) {
  const directory = temporaryDirectory();
  const [file, conf] = [join(directory, "manifests.yaml"), join(directory, "registries.conf")];
  function write(versions, policy) {
    const records = NAMES.flatMap((name) => packageIn(`${host}/${name}`, name, versions));
    const spec = {
      source: { type: "configMaps", configMaps: [{ name: "c" }] },
      olm: {},
      publish: { policy, inspectBundles },
    };
    const objects = [
      { apiVersion: "catalogd.operatorframework.io/v1beta1", kind: "Catalog", metadata: { name: "c" }, spec },
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" }, data: { "c.json": canonicalLines(records) } },
      ...NAMES.map((name) => clusterExtension(name, name, { installed: VERSIONS[0] })),
    ];
    writeFileSync(file, objects.map((object) => JSON.stringify(object)).join("\n---\n"));
  }
  writeFileSync(conf, `[[registry]]\nlocation = "${host}"\ninsecure = true\n`);
  write(VERSIONS.slice(0, 1), "Automatic");
  const server = await startServe(["-f", file, "--registries-conf", conf]);
  const until = (check) => waitFor(async () => check(await server.status("c")), { timeout: 120_000 });
  await until(({ revision }) => revision);
  write(VERSIONS, "Manual");
  await until(({ attempt }) => !attempt.digest);
  const elapsed = await timed(() => until(({ proposed }) => proposed?.impact && proposed.impact.verdict !== "Unknown"));
  const peakMiB = peakMiBOf(server.pid);
  await server.stop("SIGTERM");
  return { elapsed, peakMiB };
}
