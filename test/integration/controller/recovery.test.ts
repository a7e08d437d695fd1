import { X509Certificate } from "node:crypto";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { renewCertificates } from "../../../src/kube/tls/certificates.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { packageLines, temporaryDirectory } from "../../support/catalogs.ts";
import {
  CATALOGS,
  CONTROLLER_USER,
  catalogsOn,
  installManifests,
  NAMESPACE,
  startController,
} from "../../support/controller.ts";
import { startRegistry } from "../../support/registry.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const LEASE = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases/catalog-unpacker`;

describe.skipIf(!hasTools(...API_SERVER_TOOLS, "docker-registry"))("restarts and outages", () => {
  let api, catalogs, registry;
  const running = [];
  const push = (name, content) => registry.push(`${name}:v1`, { layers: [{ "configs/c.json": content }] });
  const all = (controller, name) => controller.read(`/catalogs/${name}/api/v1/all`);
  const holder = async () => (await api.request("GET", LEASE)).body.spec?.holderIdentity;
  const leads = async (controller) =>
    (await (await controller.probe("/metrics")).text()).includes("\ncatalog_unpacker_leader 1");

  async function start(options) {
    running.push(await startController(api, options));
    return running.at(-1);
  }

  async function create(name, fields) {
    const digest = await push(name, packageLines(name));
    const image = { ref: `${registry.host}/${name}:v1`, plainHTTP: true, ...fields };
    await catalogs.create(name, { source: { type: "image", image } });
    return digest;
  }

  /** A controller that has published the Catalog `name`, whose one package has that name too. */
  async function serving(name, fields) {
    const controller = await start();
    const image = await create(name, fields);
    return { controller, image, status: await catalogs.until(name) };
  }

  beforeAll(async () => {
    [api, registry] = await Promise.all([startApiServer(), startRegistry()]);
    catalogs = catalogsOn(api);
    await installManifests(api);
  });
  afterEach(async () => {
    await Promise.all(running.splice(0).map((controller) => controller.stop()));
    await api.request("DELETE", CATALOGS);
    await api.request("DELETE", LEASE);
  });
  afterAll(() => Promise.all([registry?.stop(), api?.stop()]));

  test("with its volume kept and the registry down, a restarted server serves at once and writes nothing", async () => {
    const { controller } = await serving("kept");
    const { resourceVersion } = (await catalogs.get("kept")).metadata;
    expect(await controller.stop("SIGTERM")).toBe(0);
    expect(await holder()).toBeUndefined();
    await registry.stop();
    const again = await start({ dataDir: controller.dataDir, port: controller.port });
    expect(await (await all(again, "kept")).text()).toBe(packageLines("kept"));
    await waitFor(() => leads(again));
    await registry.start();
    expect((await catalogs.get("kept")).metadata.resourceVersion).toBe(resourceVersion);
  });

  test("with its volume lost it answers 503, says so, and restores the same digest though the tag has moved", async () => {
    const { controller, status } = await serving("lost");
    await controller.stop("SIGTERM");
    await push("lost", packageLines("newer"));
    await registry.stop();
    const again = await start();
    await catalogs.until(
      "lost",
      (_, { Serving, Ready }) => Serving.status === "False" && Ready.reason === "SourceUnavailable",
    );
    const refused = await all(again, "lost");
    expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
    await registry.start();
    expect((await catalogs.until("lost")).revision.digest).toBe(status.revision.digest);
    expect(await (await all(again, "lost")).text()).toBe(packageLines("lost"));
  });

  test("where the source no longer has what was lost, it says ContentLost and goes on under the usual policy", async () => {
    const { controller, image } = await serving("gone");
    await controller.stop("SIGTERM");
    await push("gone", packageLines("newer"));
    await registry.delete("gone", image);
    await catalogs.patch("gone", { spec: { publish: { policy: "Manual" } } });
    const again = await start();
    const { proposed } = await catalogs.until(
      "gone",
      (status, { Serving }) => Serving.reason === "ContentLost" && status.proposed,
    );
    await catalogs.patch("gone", { spec: { publish: { approvedDigest: proposed.digest } } });
    expect((await catalogs.until("gone")).lost).toBeUndefined();
    expect(await (await all(again, "gone")).text()).toBe(packageLines("newer"));
  });

  test("damaged bytes are never served, and are replaced", async () => {
    const { controller } = await serving("damaged");
    const [file] = readdirSync(controller.dataDir, { recursive: true }).filter((path) => path.includes("packs/"));
    const path = join(controller.dataDir, file);
    writeFileSync(path, readFileSync(path).fill("x", 20, 24));
    const answer = await waitFor(async () => {
      const response = await controller.read("/catalogs/damaged/api/v1/all", {
        headers: { "accept-encoding": "identity" },
      });
      return response.status !== 503 && response.text();
    });
    expect(answer).toBe(packageLines("damaged"));
  });

  test("content is served while the API server is away, and changes are seen again once it is back", async () => {
    const { controller, status } = await serving("outage");
    await api.stopServer();
    await controller.until(async () => !(await leads(controller)));
    expect(await (await controller.read(status.contentURL, { ca: status.caBundle })).text()).toBe(
      packageLines("outage"),
    );
    expect((await controller.probe("/readyz")).status).toBe(200);
    await api.startServer();
    await create("after");
    await catalogs.until("after");
  });

  test("a controller that loses the lease stops writing, and takes it back when its holder goes silent", async () => {
    const { controller } = await serving("lease");
    await api.request("PATCH", LEASE, { spec: { holderIdentity: "another", leaseDurationSeconds: 3600 } });
    await controller.until(async () => !(await leads(controller)));
    await create("unseen");
    await waitFor(async () => (await all(controller, "unseen")).status === 503);
    expect((await catalogs.get("unseen")).status).toEqual({ observedGeneration: -1 });
    await api.request("PATCH", LEASE, { spec: { leaseDurationSeconds: 1 } });
    await catalogs.until("unseen");
    expect(await holder()).not.toBe("another");
  });

  test("a mounted certificate is served, published and reloaded", async () => {
    const directory = temporaryDirectory();
    const mount = async () => {
      const { "ca.key": _, ...files } = await renewCertificates({}, ["127.0.0.1"], Date.now());
      for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
      return files["ca.crt"];
    };
    const first = await mount();
    const controller = await start({ args: [`--tls-dir=${directory}`] });
    await create("mounted");
    expect((await catalogs.until("mounted")).caBundle).toBe(first);
    const second = await mount();
    const { contentURL } = await catalogs.until("mounted", ({ caBundle }) => caBundle === second);
    expect(new X509Certificate(second).fingerprint).not.toBe(new X509Certificate(first).fingerprint);
    expect((await controller.read(contentURL, { ca: second })).status).toBe(200);
  });

  test("200 polled Catalogs at rest cause no API write but the lease", async () => {
    const { controller, status } = await serving("model");
    await controller.stop("SIGTERM");
    // Unpacking one image 200 times would show nothing more, so each gets the first one's status and stored files.
    const { spec, metadata } = await catalogs.get("model");
    const stored = readdirSync(controller.dataDir, { recursive: true }).filter((path) => path.includes(metadata.uid));
    spec.source.image.pollInterval = "3s";
    const names = Array.from({ length: 200 }, (_, index) => `rest-${index}`);
    for (const name of names) {
      const created = await catalogs.create(name, spec);
      for (const path of stored)
        cpSync(
          join(controller.dataDir, path),
          join(controller.dataDir, path.replace(metadata.uid, created.metadata.uid)),
        );
      await api.request("PUT", `${CATALOGS}/${name}/status`, { ...created, status });
    }
    const again = await start({ dataDir: controller.dataDir, port: controller.port });
    for (const name of names)
      await catalogs.until(name, ({ contentURL }, { Ready }) => Ready.status === "True" && contentURL.includes(name));

    const [writes, polls] = [api.writes(CONTROLLER_USER).length, (await registry.requests()).length];
    await again.until(async () => (await registry.requests()).length > polls + 2 * names.length);
    const written = api.writes(CONTROLLER_USER).slice(writes);
    expect([...new Set(written.map(({ resource }) => resource))]).toEqual(["leases"]);
  });
});
