// A real API server with the olm-mirror overlay's controller, and a stand-in that serves and reports as catalogd does.
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join, relative } from "node:path";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { startApiServer } from "../../support/api-server.ts";
import { createCertificate } from "../../support/certificate.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { catalogdStatus, olmObjects } from "../../support/olm.ts";
import { freePort, waitFor } from "../../support/wait.ts";
import { CLUSTER_CATALOGS, clusterCatalogsOn, overlayFlags } from "./world.ts";

export const HOST = "catalog-unpacker.catalog-system.svc";
export const EXTENSIONS = "/apis/olm.operatorframework.io/v1/clusterextensions";

/** `components` are more of `deploy/components`. */
export async function startBesideCatalogd(...components) {
  const certificate = await createCertificate([HOST, "127.0.0.1"]);
  const api = await startApiServer();
  await api.kubectl(["create", "-f", "-"], { input: olmObjects(certificate) });
  const folder = temporaryDirectory();
  const from = (path) => relative(folder, join(import.meta.dirname, "../../../deploy", path));
  const kustomization = {
    resources: [from("overlays/olm-mirror")],
    components: components.map((it) => from(`components/${it}`)),
  };
  writeFileSync(join(folder, "kustomization.yaml"), JSON.stringify(kustomization));
  await waitFor(() => installManifests(api, folder).then(() => true));
  const args = await overlayFlags(api, certificate, "catalog-system");
  /** What catalogd serves, by the ClusterCatalog's name. */
  const content = new Map();
  // It has two replicas, which take connections in turn, and only the leader has content.
  const toLeader = new WeakSet();
  let connections = 0;
  const catalogd = createServer(certificate, ({ url, socket }, response) => {
    const body = toLeader.has(socket) && content.get(/^\/catalogs\/([\w-]+)\/api\/v1\/all$/.exec(url)?.[1]);
    response.writeHead(body ? 200 : 404).end(body || undefined);
  })
    .on("secureConnection", (socket) => connections++ % 2 && toLeader.add(socket))
    .listen(await freePort(), "127.0.0.1");

  const world = {
    api,
    certificate,
    content,
    catalogd,
    tlsDir: args.find((flag) => flag.startsWith("--tls-dir=")).split("=")[1],
    catalogs: catalogsOn(api),
    clusterCatalogs: clusterCatalogsOn(api),
    controller: await startController(api, { args }),

    /** Says that a ClusterCatalog serves its ref. `change` may edit that status, or give another. */
    setStatus: async (name, change) => {
      const { metadata, spec } = await world.clusterCatalogs.get(name);
      const status = catalogdStatus(name, spec.source.image.ref);
      status.urls.base = `https://127.0.0.1:${catalogd.address().port}/catalogs/${name}`;
      for (const condition of status.conditions) condition.observedGeneration = metadata.generation;
      await api.request("PATCH", `${CLUSTER_CATALOGS}/${name}/status`, { status: change?.(status) ?? status });
    },

    async restart() {
      const { dataDir, port } = world.controller;
      await world.controller.stop("SIGTERM");
      world.controller = await startController(api, { args, dataDir, port });
    },

    async stop() {
      catalogd.close().closeAllConnections();
      await world.controller.stop();
      await api.stop();
    },
  };
  return world;
}
