// A real API server with the olm-mirror overlay's controller, and a stand-in that serves and reports as catalogd does.
import { createServer } from "node:https";
import { startApiServer } from "../../support/api-server.ts";
import { createCertificate } from "../../support/certificate.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { catalogdStatus, olmObjects } from "../../support/olm.ts";
import { freePort, waitFor } from "../../support/wait.ts";
import { CLUSTER_CATALOGS, clusterCatalogsOn, overlayFlags } from "./world.ts";

export const HOST = "catalog-unpacker.catalog-system.svc";
export const EXTENSIONS = "/apis/olm.operatorframework.io/v1/clusterextensions";

export async function startBesideCatalogd() {
  const certificate = await createCertificate([HOST, "127.0.0.1"]);
  const api = await startApiServer();
  await api.kubectl(["create", "-f", "-"], { input: olmObjects(certificate) });
  await waitFor(() => installManifests(api, "deploy/overlays/olm-mirror").then(() => true));
  const args = await overlayFlags(api, certificate, "catalog-system");
  /** What catalogd serves, by the ClusterCatalog's name. */
  const content = new Map();
  const catalogd = createServer(certificate, ({ url }, response) => {
    const body = content.get(/^\/catalogs\/([\w-]+)\/api\/v1\/all$/.exec(url)?.[1]);
    response.writeHead(body ? 200 : 404).end(body);
  }).listen(await freePort(), "127.0.0.1");

  const world = {
    api,
    certificate,
    content,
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
