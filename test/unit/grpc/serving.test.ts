import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { canonicalLines, packageRecords, temporaryDirectory, withoutBundles } from "../../support/catalogs.ts";
import { connect, installed } from "../../support/olm-v0.ts";
import { revisionOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

const [V1, V2, PRUNED] = [["1.0.0"], ["1.0.0", "1.1.0"], ["2.0.0"]].map((versions) => packageRecords("a", versions));

function manifestsOf(name, records, spec) {
  const source = { type: "configMaps", configMaps: [{ name }] };
  return [
    {
      apiVersion: "catalogd.operatorframework.io/v1beta1",
      kind: "Catalog",
      metadata: { name },
      spec: withoutBundles({ source, ...spec }),
    },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { "c.json": canonicalLines(records) } },
  ];
}

async function serve(objects, flags = []) {
  const file = join(temporaryDirectory(), "manifests.yaml");
  const write = (all) => writeFileSync(file, all.map((it) => JSON.stringify(it)).join("\n---\n"));
  write(objects);
  const server = await startServe(["-f", file, "--grpc-listen=127.0.0.1:0", ...flags]);
  onTestFinished(() => server.stop());
  return {
    ...server,
    write,
    serves: (name, records) =>
      server.until(async () => (await server.status(name))?.revision?.digest === revisionOf(records)),
    connect(authority) {
      const client = connect(server.grpc, authority);
      onTestFinished(() => client.close());
      return client;
    },
  };
}

test("a connection keeps its revision while calls go on, and is then sent away to the new one", async () => {
  const server = await serve(manifestsOf("main", V1));
  await server.serves("main", V1);
  const olm = server.connect();
  expect(await olm.snapshot()).toEqual({ heads: ["a.v1.0.0"], bundles: ["a.v1.0.0"] });

  server.write(manifestsOf("main", V2));
  const heads = new Set();
  // Each of these calls is followed at once by the next, as within one snapshot.
  for (let later = 0; later < 20; later += Number((await server.status("main")).revision.digest === revisionOf(V2))) {
    heads.add((await olm.call("GetPackage", { name: "a" }))[0].channels[0].csvName);
  }
  expect([...heads]).toEqual(["a.v1.0.0"]);
  await waitFor(() => olm.isSentAway());
  expect(await olm.snapshot()).toEqual({ heads: ["a.v1.1.0"], bundles: ["a.v1.0.0", "a.v1.1.0"] });
});

test("the authority chooses among catalogs, and a protected one is not given out", async () => {
  const other = packageRecords("b", ["1.0.0"]);
  const server = await serve([
    ...manifestsOf("one", V1),
    ...manifestsOf("two.example", other),
    ...manifestsOf("closed", V1, { readAccess: "RBAC" }),
  ]);
  await Promise.all([server.serves("one", V1), server.serves("two.example", other)]);
  const packagesAt = (authority) =>
    server
      .connect(authority)
      .call("ListPackages")
      .catch(({ details }) => details);
  expect(await packagesAt("grpc-one.catalog-system.svc:50051")).toEqual([{ name: "a" }]);
  expect(await packagesAt("two.example:1")).toEqual([{ name: "b" }]);
  expect(await packagesAt("closed")).toContain("is protected");
  expect(await packagesAt("localhost:1")).toMatch(/names no catalog; send one of .*"one"/);
});

test("after a restart the first call is answered from the data folder", async () => {
  const flags = [`--data-dir=${temporaryDirectory()}`];
  const first = await serve(manifestsOf("main", V2), flags);
  await first.serves("main", V2);
  await first.connect().snapshot();
  expect(await first.stop("SIGTERM")).toBe(0);
  const second = await serve(manifestsOf("main", V2), flags);
  expect((await second.connect().snapshot()).heads).toEqual(["a.v1.1.0"]);
});

test("with Subscriptions among the manifests, an update that strands one is held, and another rolls out", async () => {
  const withSubscription = (records, version) => [
    ...manifestsOf("main", records, { catalogSource: {} }),
    ...installed("team", V2, "a", version),
  ];
  const server = await serve(withSubscription(V1, "1.0.0"));
  await server.serves("main", V1);
  server.write(withSubscription(PRUNED, "1.0.0"));
  const impact = await server.until(async () => (await server.status("main")).proposed?.impact);
  expect(impact).toMatchObject({ verdict: "Harmful", harms: ["Stranded"] });

  const rollout = (reason) =>
    server.until(async () => (await server.status("main")).conditions.at(-1).reason === reason);
  server.write(withSubscription(V2, "1.0.0"));
  await server.serves("main", V2);
  await rollout("Progressing");
  server.write(withSubscription(V2, "1.1.0"));
  await rollout("Succeeded");
});
