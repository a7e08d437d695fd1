// The olm-v0 overlay on a real API server. A gRPC client stands in for OLM, and the test writes OLM's statuses.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startApiServer } from "../../support/api-server.ts";
import { canonicalLines, temporaryDirectory, withoutBundles } from "../../support/catalogs.ts";
import { writeFiles } from "../../support/bundles.ts";
import { catalogsOn, installManifests, NAMESPACE, putObject, startController } from "../../support/controller.ts";
import { OWNER } from "../../support/olm.ts";
import { catalogSource, connect, installed, operatorGroup, requiring, V0, v0Objects } from "../../support/olm-v0.ts";
import { packageOf } from "../../support/packages.ts";
import { revisionOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { hasTools } from "../../support/tools.ts";
import { freePort, waitFor } from "../../support/wait.ts";

const SOURCES = `${V0}/namespaces/olm/catalogsources`;
const [V1, V2, PRUNED] = [{ "1.0.0": {} }, { "1.0.0": {}, "1.1.0": {} }, { "2.0.0": {} }].map((it) =>
  packageOf("a", it),
);

describe.skipIf(!hasTools("etcd", "kube-apiserver", "kubectl"))("the olm-v0 overlay", () => {
  let api, catalogs, controller, grpc;

  beforeAll(async () => {
    api = await startApiServer();
    await api.kubectl(["create", "-f", "-"], { input: v0Objects() });
    await installManifests(api, "deploy/overlays/olm-v0");
    grpc = `127.0.0.1:${await freePort()}`;
    controller = await startController(api, { args: ["--olm-v0=olm", `--grpc-listen=${grpc}`] });
    catalogs = catalogsOn(api);
  });
  afterAll(async () => (await controller?.stop(), api?.stop()));

  const apply = (...items) => api.kubectl(["apply", "-f", "-"], { input: { apiVersion: "v1", kind: "List", items } });
  const put = (name, records) => putObject(api, "ConfigMap", name, { data: { "c.json": canonicalLines(records) } });
  const source = async (name) =>
    ((answer) => answer.status === 200 && answer.body)(await api.request("GET", `${SOURCES}/${name}`));
  const offered = (name, reason) => catalogs.until(name, (_, { OfferedToOLM }) => OfferedToOLM?.reason === reason);
  const serves = (name, records) => catalogs.until(name, ({ revision }) => revision?.digest === revisionOf(records));
  const heldAs = async (name, verdict) =>
    (await catalogs.until(name, ({ proposed }) => proposed?.impact?.verdict === verdict)).proposed;
  const subscribe = (namespace, records, version, spec) =>
    apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      operatorGroup(namespace),
      ...installed(namespace, records, "a", version, spec),
    );

  async function create(name, records, spec) {
    await put(name, records);
    const from = { type: "configMaps", configMaps: [{ name }] };
    await catalogs.create(name, withoutBundles({ source: from, catalogSource: {}, ...spec }));
  }

  /** Connects to the CatalogSource's address as OLM would, and says so in its status. */
  async function olmReading(name) {
    const { address } = await waitFor(async () => ((it) => it?.spec?.address && it.spec)(await source(name)));
    await api.request("PATCH", `${SOURCES}/${name}`, {
      status: { connectionState: { address, lastObservedState: "READY" } },
    });
    const olm = connect(grpc, address);
    onTestFinished(() => olm.close());
    return olm;
  }

  test("a CatalogSource and its Service are made once the Catalog serves, and no other Catalog is answered for", async () => {
    const spec = { source: { type: "configMaps", configMaps: [{ name: "main" }] } };
    await catalogs.create("main", withoutBundles({ ...spec, catalogSource: { priority: -100, displayName: "Team" } }));
    await catalogs.create("plain", spec);
    await offered("main", "NotServing");
    expect(await source("main")).toBe(false);

    await put("main", V1);
    const olm = await olmReading("main");
    expect((await source("main")).spec).toEqual({
      sourceType: "grpc",
      address: `grpc-main.${NAMESPACE}.svc:50051`,
      priority: -100,
      displayName: "Team",
    });
    expect(
      (await api.request("GET", `/api/v1/namespaces/${NAMESPACE}/services/grpc-main`)).body.spec.ports,
    ).toMatchObject([{ port: 50051 }]);
    expect((await offered("main", "Offered")).catalogSource).toBe("olm/main");
    expect((await olm.snapshot()).heads).toEqual(["a.v1.0.0"]);
    await serves("plain", V1);
    const stranger = connect(grpc, `grpc-plain.${NAMESPACE}.svc:50051`);
    onTestFinished(() => stranger.close());
    await expect(stranger.snapshot()).rejects.toThrow("needs spec.catalogSource");
  });

  test("a stranding update is held, a harmless one reaches OLM and rolls out, and so does a rollback", async () => {
    const olm = await olmReading("main");
    await subscribe("team", V1, "1.0.0");
    await put("main", PRUNED);
    expect((await heldAs("main", "Harmful")).impact).toMatchObject({ harms: ["Stranded"], names: ["team/a"] });
    expect((await olm.snapshot()).heads).toEqual(["a.v1.0.0"]);

    await put("main", V2);
    await waitFor(() => olm.isSentAway());
    expect((await olm.snapshot()).heads).toEqual(["a.v1.1.0"]);
    await catalogs.until("main", (_, { RolledOut }) => RolledOut.reason === "Progressing");
    await api.request("DELETE", `${V0}/namespaces/team/clusterserviceversions/a.v1.0.0`);
    await subscribe("team", V2, "1.1.0");
    await catalogs.until("main", (_, { RolledOut }) => RolledOut.status === "True");

    await catalogs.patch("main", { spec: { publish: { pinnedDigest: revisionOf(V1) } } });
    await waitFor(() => olm.isSentAway());
    expect((await olm.snapshot()).heads).toEqual(["a.v1.0.0"]);
  });

  test("a dependency is looked for in the other CatalogSources, and one that cannot be read holds the update", async () => {
    await create("needy", V1);
    await olmReading("needy");
    await subscribe("needy", V1, "1.0.0", { source: "needy" });
    await apply(catalogSource("vendor", { address: `127.0.0.1:${await freePort()}` }));
    const needy = requiring(V2, "a.v1.1.0", "b", ">=1.0.0");
    await put("needy", needy);
    expect((await heldAs("needy", "Unknown")).message).toContain(
      'CatalogSource "olm/vendor" cannot be read: gRPC says UNAVAILABLE',
    );

    const vendor = await startServe([
      writeFiles(temporaryDirectory(), { "c.json": canonicalLines(packageOf("b", { "1.0.0": {} })) }),
      "--grpc-listen=127.0.0.1:0",
    ]);
    onTestFinished(() => vendor.stop());
    await vendor.until(() => vendor.stdout);
    await apply(catalogSource("vendor", { address: vendor.grpc }));
    await serves("needy", needy);
    expect((await controller.read("/sources/olm/vendor")).status).toBe(401);
    await api.request("DELETE", `${SOURCES}/vendor`);
  });

  test("an existing CatalogSource is put under guard only when asked and harmless, and keeps its secrets", async () => {
    const old = await startServe([
      writeFiles(temporaryDirectory(), { "c.json": canonicalLines(V1) }),
      "--grpc-listen=127.0.0.1:0",
    ]);
    onTestFinished(() => old.stop());
    await old.until(() => old.stdout);
    const spec = { address: old.grpc, secrets: ["bundles"], updateStrategy: { registryPoll: { interval: "1m" } } };
    await apply(catalogSource("theirs", spec));
    await subscribe("old", V1, "1.0.0", { source: "theirs" });
    await create("theirs", V1);
    await offered("theirs", "NameClash");
    await catalogs.patch("theirs", { spec: { catalogSource: null } });
    await put("theirs", PRUNED);
    await serves("theirs", PRUNED);

    await apply(catalogSource("theirs", spec, { annotations: { [OWNER]: "Catalog" } }));
    await catalogs.patch("theirs", { spec: { catalogSource: {} } });
    await catalogs.until("theirs", ({ offering }) => offering?.impact?.harms?.[0] === "Stranded");
    expect((await source("theirs")).spec.address).toBe(old.grpc);

    await put("theirs", V2);
    await waitFor(async () => (await source("theirs")).spec.address !== old.grpc);
    expect((await source("theirs")).spec).toEqual({
      sourceType: "grpc",
      address: `grpc-theirs.${NAMESPACE}.svc:50051`,
      secrets: ["bundles"],
    });
  });

  test("an OpenShift default source is left alone, and its name is taken once it is gone", async () => {
    const annotations = { [OWNER]: "Catalog", "operatorframework.io/managed-by": "marketplace-operator" };
    await apply(catalogSource("redhat", { image: "registry.example/index:v1" }, { annotations }));
    await create("redhat", V1, { publish: { policy: "Automatic" } });
    const { conditions } = await offered("redhat", "NameClash");
    expect(JSON.stringify(conditions)).toContain("disable it in the OperatorHub");
    await api.request("DELETE", `${SOURCES}/redhat`);
    expect((await (await olmReading("redhat")).snapshot()).heads).toEqual(["a.v1.0.0"]);
  });

  test("without spec.catalogSource, the CatalogSource and the Service go", async () => {
    await catalogs.patch("redhat", { spec: { catalogSource: null } });
    await waitFor(
      async () => (await api.request("GET", `/api/v1/namespaces/${NAMESPACE}/services/grpc-redhat`)).status === 404,
    );
    expect(await source("redhat")).toBe(false);
  });
});
