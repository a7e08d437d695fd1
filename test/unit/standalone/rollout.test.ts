import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bundleFiles, crdObject, packageIn, writeFiles } from "../../support/bundles.ts";
import { canonicalLines, packageRecords, temporaryDirectory, withoutBundles } from "../../support/catalogs.ts";
import { clusterExtension } from "../../support/olm.ts";
import { revisionOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";

const [V1, V2] = [["1.0.0"], ["1.0.0", "1.1.0"]].map((versions) => packageRecords("a", versions));
const SOURCE = { type: "configMaps", configMaps: [{ name: "c" }] };
const contentOf = (records) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "c" },
  data: { "c.json": canonicalLines(records) },
});
const running = (installed, ...conditions) => {
  const extension = clusterExtension("secret-name", "a", { installed });
  return { ...extension, status: { ...extension.status, conditions } };
};

async function install(spec, objects, ...flags) {
  const file = join(temporaryDirectory(), "manifests.yaml");
  const catalog = {
    apiVersion: "catalogd.operatorframework.io/v1beta1",
    kind: "Catalog",
    metadata: { name: "c" },
    spec,
  };
  const write = (...others) =>
    writeFileSync(file, [catalog, ...others].map((it) => JSON.stringify(it)).join("\n---\n"));
  write(...objects);
  const server = await startServe(["-f", file, ...flags]);
  onTestFinished(() => server.stop());
  const until = (check) => server.until(async () => ((status) => check(status) && status)(await server.status("c")));
  const rolledOut = (records, reason) =>
    until(({ revision, conditions }) => revision.digest === revisionOf(records) && conditions.at(-1).reason === reason);
  return { ...server, write, until, rolledOut };
}

test("production, whose source is staging's verified tag, gets only what has rolled out there", async () => {
  const staging = await install(withoutBundles({ source: SOURCE, olm: {}, publish: { historyLimit: 0 } }), [
    contentOf(V1),
    running("1.0.0"),
  ]);
  await staging.rolledOut(V1, "Succeeded");
  const image = { ref: `${new URL(staging.url).host}/catalogs/c:verified`, plainHTTP: true, pollInterval: "1s" };

  staging.write(contentOf(V2), running("1.0.0"));
  await staging.rolledOut(V2, "Progressing");
  staging.write(
    contentOf(V2),
    running("1.0.0", { type: "Progressing", status: "True", reason: "Retrying", message: "no" }),
  );
  const stuck = await staging.rolledOut(V2, "Stuck");
  expect([stuck.rollout, stuck.conditions[0].status]).toEqual([
    { digest: revisionOf(V2), arrived: 0, progressing: 0, stuck: 1 },
    "True",
  ]);
  expect(JSON.stringify(stuck)).not.toContain("secret-name");
  expect(await (await fetch(`${staging.url}/metrics`)).text()).toContain('rollout_stuck_extensions{catalog="c"} 1');
  const production = await install({ source: { type: "image", image } }, []);
  await production.until(({ revision }) => revision.digest === revisionOf(V1));

  staging.write(contentOf(V2), running("1.1.0"));
  expect((await staging.rolledOut(V2, "Succeeded")).history).toBeUndefined();
  await production.until(({ revision }) => revision.digest === revisionOf(V2));
});

test("an update that has become harmful while it soaked stays held", async () => {
  const bundles = temporaryDirectory();
  const crds = [crdObject("kites", { versions: ["v2"] })];
  for (const version of ["1.0.0", "1.1.0"])
    writeFiles(join(bundles, "a", version), bundleFiles("a", version, { crds }));
  const [before, after] = [["1.0.0"], ["1.0.0", "1.1.0"]].map((versions) =>
    packageIn("registry.example/a", "a", versions),
  );
  const spec = { source: SOURCE, olm: {}, publish: { minimumAge: "8s" } };
  const server = await install(spec, [contentOf(before), running("1.0.0")], "--bundle-dir", bundles);
  await server.rolledOut(before, "Succeeded");
  server.write(contentOf(after), running("1.0.0"));
  await server.until(({ proposed }) => proposed?.reason === "Soaking");
  server.write(contentOf(after), running("1.0.0"), crdObject("kites", { versions: ["v2", "v1"] }));
  const { revision } = await server.until(({ proposed }) => proposed?.impact.harms?.[0] === "UpgradeRefused");
  expect(revision.digest).toBe(revisionOf(before));
});
