// The other programs round OLM: cert-manager, and whatever else writes a ClusterCatalog. Stand-ins do their part.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { canonicalLines, packageRecords, withoutBundles } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { CONTROLLER_USER, NAMESPACE, putObject } from "../../support/controller.ts";
import { clusterCatalog, clusterExtension } from "../../support/olm.ts";
import { revisionOf } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";
import { EXTENSIONS, HOST, startBesideCatalogd } from "./beside-catalogd.ts";

const CERTIFICATE = `/apis/cert-manager.io/v1/namespaces/${NAMESPACE}/certificates/catalog-unpacker`;

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("beside catalogd", () => {
  let world, api, catalogs, clusterCatalogs;

  beforeAll(async () => {
    world = await startBesideCatalogd();
    ({ api, catalogs, clusterCatalogs } = world);
  });
  afterAll(() => world?.stop());

  const put = (name, records) => putObject(api, "ConfigMap", name, { data: { "c.json": canonicalLines(records) } });
  const offered = (name, reason) => catalogs.until(name, (_, { OfferedToOLM }) => OfferedToOLM?.reason === reason);
  const issuing = async () => (await api.request("GET", CERTIFICATE)).body.status?.conditions?.[0];

  async function create(name) {
    await put(name, packageRecords(name));
    await catalogs.create(name, withoutBundles({ source: { type: "configMaps", configMaps: [{ name }] }, olm: {} }));
    await waitFor(() => clusterCatalogs.get(name));
    await world.setStatus(name);
    await offered(name, "Offered");
  }

  test("when catalogd's certificate has a newer CA, ours is reissued, and each trusts the other again", async () => {
    await create("a");
    await clusterCatalogs.create(clusterCatalog("other", { ref: `registry.example/other@sha256:${"0".repeat(64)}` }));
    world.content.set("other", canonicalLines(packageRecords("b")));
    await api.request("POST", EXTENSIONS, clusterExtension("my-a", "a", { installed: "1.0.0" }));

    // A reissue would not help with an older one.
    world.catalogd.setSecureContext(await createCertificate(["127.0.0.1"], 30 * 86_400_000));
    await world.setStatus("other");
    await waitFor(() => world.controller.stderr.includes("cmctl renew"));
    expect(await issuing()).toBeUndefined();

    const rotated = await createCertificate([HOST, "127.0.0.1"], 60_000);
    world.catalogd.setSecureContext(rotated);
    world.catalogd.closeAllConnections();
    const update = packageRecords("a", ["1.0.0", "1.1.0"]);
    await put("a", update);
    await catalogs.until("a", ({ proposed }) => proposed?.message.includes("catalogd cannot be reached"));
    await clusterCatalogs.patch("other", { metadata: { labels: { any: "change" } } });
    expect(await waitFor(issuing)).toMatchObject({ type: "Issuing", status: "True" });

    for (const [file, pem] of [
      ["ca.crt", rotated.ca],
      ["tls.crt", rotated.cert],
      ["tls.key", rotated.key],
    ]) {
      writeFileSync(join(world.tlsDir, file), pem);
    }
    await catalogs.until("a", ({ revision }) => revision.digest === revisionOf(update));
    const pull = connect({ host: "127.0.0.1", port: world.controller.port, servername: HOST, ca: rotated.ca });
    await once(pull, "secureConnect");
    pull.destroy();
  });

  test("a program that keeps rewriting a mirror is not fought, and the status says so", async () => {
    await create("fought");
    const theirs = { spec: { source: { image: { ref: "registry.example/index:latest" } } } };
    const isTheirs = async () => (await clusterCatalogs.get("fought")).spec.source.image.ref.endsWith(":latest");
    const writes = () =>
      api.writes(CONTROLLER_USER).filter(({ resource, name }) => resource === "clustercatalogs" && name === "fought");
    const { message } = await waitFor(async () => {
      if (!(await isTheirs())) await clusterCatalogs.patch("fought", theirs);
      const { conditions } = (await catalogs.get("fought")).status;
      return conditions.find(({ reason }) => reason === "Contested");
    });
    expect(message).toContain("nobody has reviewed");

    await clusterCatalogs.patch("fought", theirs);
    const before = writes().length;
    await create("later");
    expect([await isTheirs(), writes().length]).toEqual([true, before]);
  });
});
