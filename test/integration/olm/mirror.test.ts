// Beside catalogd. A stand-in does catalogd's work: it pulls each ClusterCatalog's ref with crane, and writes its status.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { CONTROLLER_USER, putObject } from "../../support/controller.ts";
import { BEFORE, HARMFUL, OTHER } from "../../support/harms.ts";
import { clusterCatalog, clusterExtension, NAME_LABEL, OWNER } from "../../support/olm.ts";
import { revisionOf, runPlugin } from "../../support/plugin.ts";
import { hasTools, toolPath } from "../../support/tools.ts";
import { untar } from "../../support/untar.ts";
import { waitFor } from "../../support/wait.ts";
import { EXTENSIONS, HOST, startBesideCatalogd } from "./beside-catalogd.ts";

describe.skipIf(!hasTools(...API_SERVER_TOOLS, "crane"))("the olm-mirror overlay", () => {
  let world, api, controller, catalogs, clusterCatalogs, content, setStatus, caFile;

  beforeAll(async () => {
    world = await startBesideCatalogd();
    ({ api, controller, catalogs, clusterCatalogs, content, setStatus } = world);
    caFile = join(temporaryDirectory(), "ca.crt");
    writeFileSync(caFile, world.certificate.ca);
  });

  afterAll(() => world?.stop());

  /** Waits until the mirror names the served revision, and then pulls and serves it. */
  async function pull(name) {
    const { image } = (await catalogs.until(name)).revision;
    await waitFor(async () => (await clusterCatalogs.get(name)).spec.source.image.ref === image);
    const ref = image.replace(HOST, `127.0.0.1:${controller.port}`);
    const options = { env: { HOME: temporaryDirectory(), SSL_CERT_FILE: caFile }, encoding: "buffer" };
    const { stdout } = await promisify(execFile)(toolPath("crane"), ["export", ref, "-"], options);
    content.set(name, (await untar(stdout)).get("configs/catalog.json").toString());
    await setStatus(name);
    return content.get(name);
  }

  const put = (name, records) => putObject(api, "ConfigMap", name, { data: { "c.json": canonicalLines(records) } });
  const offered = async (name, reason) =>
    (await catalogs.until(name, (_, { OfferedToOLM }) => OfferedToOLM?.reason === reason)).conditions.find(
      ({ type }) => type === "OfferedToOLM",
    );
  const held = async (records, check = () => true) =>
    (await catalogs.until("main", ({ proposed }) => proposed?.digest === revisionOf(records) && check(proposed)))
      .proposed;

  async function create(name, records) {
    await put(name, records);
    const source = { type: "configMaps", configMaps: [{ name }] };
    await catalogs.create(name, { source, olm: {}, publish: { policy: "Guarded" } });
  }

  test("a Catalog is offered only once catalogd serves its very image, and repeats catalogd's error", async () => {
    await create("main", BEFORE);
    await offered("main", "Pending");
    const failing = { reason: "Retrying", message: "x509: unknown authority" };
    await waitFor(() => clusterCatalogs.get("main"));
    await setStatus("main", ({ conditions }) => ({ conditions: [{ ...conditions[0], ...failing }] }));
    expect((await offered("main", "CatalogdFailing")).message).toContain(failing.message);
    expect(await pull("main")).toBe(canonicalLines(BEFORE));
    expect((await offered("main", "Offered")).status).toBe("True");

    // As after catalogd's pod is replaced while it cannot pull.
    await setStatus("main", (status) => void Object.assign(status.conditions[0], failing));
    await offered("main", "CatalogdFailing");
    await setStatus("main");
  });

  test("a mirror follows its Catalog's labels, and keeps those of others", async () => {
    const labels = () =>
      expect.poll(async () => (await clusterCatalogs.get("main")).metadata.labels, { timeout: 30_000 });
    await clusterCatalogs.patch("main", { metadata: { labels: { theirs: "yes" } } });
    await catalogs.patch("main", { metadata: { labels: { tier: "gold" } } });
    await labels().toEqual({ [NAME_LABEL]: "main", theirs: "yes", tier: "gold" });
    await catalogs.patch("main", { metadata: { labels: null } });
    await labels().toEqual({ [NAME_LABEL]: "main", theirs: "yes" });
  });

  test("an update is held while a catalog of catalogd's cannot be read", async () => {
    await clusterCatalogs.create(clusterCatalog("other", { ref: `registry.example/other@sha256:${"0".repeat(64)}` }));
    await api.request("POST", EXTENSIONS, clusterExtension("my-a", "a", { version: "1.3.x", installed: "1.3.0" }));
    await api.request("POST", EXTENSIONS, clusterExtension("my-b", "b", { installed: "1.0.0" }));
    const [, records] = HARMFUL[2];
    await put("main", records);
    expect((await held(records)).message).toMatch(/impact .* is not known \(cannot read catalog "other"/);
    content.set("other", canonicalLines(OTHER));
    await setStatus("other");
    expect((await held(records, ({ impact }) => !impact.incomplete)).impact.names).toEqual(["my-b"]);
  });

  test.each(HARMFUL)("an update that %s is held", async (_, records, { name }) => {
    await put("main", records);
    expect((await held(records)).impact).toEqual({
      verdict: "Harmful",
      affected: 1,
      harmed: 1,
      names: [name],
      harms: [expect.any(String)],
      catalogOnly: true,
    });
  });

  test("it goes out once its extension is gone, and approve waits until catalogd has a revision", async () => {
    await api.request("DELETE", `${EXTENSIONS}/my-a`);
    await offered("main", "Pending");
    expect(await pull("main")).toBe(canonicalLines(HARMFUL.at(-1)[1]));

    const records = packageRecords("c");
    await put("main", records);
    await held(records);
    const approving = (timeout) =>
      runPlugin(["approve", "main", revisionOf(records), `--timeout=${timeout}`], api.kubeconfig);
    expect(await approving("2s")).toMatchObject({ code: 1, stderr: expect.stringContaining("OLM does not have it") });
    await pull("main");
    expect((await approving("30s")).code).toBe(0);
  });

  test("another's ClusterCatalog is never written, until it is put under a Catalog; and it can be handed back", async () => {
    await create("other", OTHER);
    await offered("other", "NameClash");
    const touched = api.writes(CONTROLLER_USER).filter(({ resource }) => resource === "clustercatalogs");
    expect(touched.filter(({ name, subresource }) => name === "other" || subresource)).toEqual([]);

    const { metadata, spec } = await clusterCatalogs.patch("other", {
      metadata: { annotations: { [OWNER]: "Catalog" } },
    });
    expect(await pull("other")).toBe(canonicalLines(OTHER));
    await offered("other", "Offered");

    await clusterCatalogs.patch("other", { metadata: { annotations: { [OWNER]: "ClusterCatalog" } } });
    await offered("other", "NameClash");
    await clusterCatalogs.patch("other", { spec });
    await catalogs.remove("other");
    const back = await clusterCatalogs.get("other");
    expect([back.metadata.uid, back.metadata.ownerReferences, back.spec]).toEqual([metadata.uid, undefined, spec]);
  });
});
