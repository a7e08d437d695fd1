// A real API server on which OLM v1 seems to be installed, a registry, and the controller with the overlay's RBAC.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startApiServer } from "../../support/api-server.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { CATALOGS, catalogsOn, putObject, startController } from "../../support/controller.ts";
import { APPLY_BUT_SERVICE, CATALOGD_NAMES, OLM_NAMESPACE, olmObjects } from "../../support/olm.ts";
import { startRegistry } from "../../support/registry.ts";
import { freePort, waitFor } from "../../support/wait.ts";

export const OVERLAY = fileURLToPath(new URL("../../../deploy/overlays/olm-v1", import.meta.url));
export const CLUSTER_CATALOGS = "/apis/olm.operatorframework.io/v1/clustercatalogs";

export function clusterCatalogsOn(api) {
  async function call(method, path, object) {
    const { status, body } = await api.request(method, CLUSTER_CATALOGS + path, object);
    if (status >= 300) throw new Error(body.message);
    return body;
  }
  const get = (name) => call("GET", `/${name}`);
  return {
    get,
    async create(object, status) {
      const created = await call("POST", "", object);
      return status ? call("PATCH", `/${object.metadata.name}/status`, { status }) : created;
    },
    patch: (name, patch) => call("PATCH", `/${name}`, patch),
    remove: (name) => call("DELETE", `/${name}`),

    /** Waits for this generation's Progressing to have that reason, and gives the object with its `conditions` by type. */
    until: (name, reason = "Succeeded", check = () => true) =>
      waitFor(async () => {
        const found = await get(name);
        const conditions = Object.fromEntries((found.status?.conditions ?? []).map((item) => [item.type, item]));
        const { Progressing } = conditions;
        const isCurrent = Progressing?.observedGeneration === found.metadata.generation;
        if (isCurrent && Progressing.reason === reason && check(found)) return { ...found, conditions };
        throw new Error(`The status of ${name} is ${JSON.stringify(found.status, null, 1)}`);
      }),
  };
}

/** The overlay's own flags, with a folder in place of the mounted Secret. */
export async function overlayFlags(api, { ca, cert, key }, namespace = OLM_NAMESPACE) {
  const directory = temporaryDirectory();
  for (const [file, pem] of Object.entries({ "ca.crt": ca, "tls.crt": cert, "tls.key": key })) {
    writeFileSync(join(directory, file), pem);
  }
  const { body } = await api.request("GET", `/apis/apps/v1/namespaces/${namespace}/statefulsets/catalog-unpacker`);
  const flags = body.spec.template.spec.containers[0].args.slice(1);
  return flags.map((flag) => (flag.startsWith("--tls-dir=") ? `--tls-dir=${directory}` : flag));
}

export async function startWorld() {
  const [certificate, tls] = [await createCertificate(CATALOGD_NAMES), await createCertificate(["127.0.0.1"])];
  const [api, registry] = await Promise.all([startApiServer(), startRegistry({ tls })]);
  await api.kubectl(["create", "-f", "-"], { input: olmObjects(certificate) });
  await waitFor(() => api.kubectl([...APPLY_BUT_SERVICE, OVERLAY]));
  await putObject(api, "ConfigMap", "registry-ca", { data: { "ca.crt": tls.ca } }, OLM_NAMESPACE);
  const exists = async (path) => (await api.request("GET", path)).status === 200;
  await waitFor(async () => (await exists(CATALOGS)) && exists(CLUSTER_CATALOGS));

  const flags = [...(await overlayFlags(api, certificate)), "--ca-config-map=registry-ca"];
  const place = { namespace: OLM_NAMESPACE, dataDir: temporaryDirectory(), port: await freePort() };
  let controller;
  return {
    api,
    registry,
    exists,
    service: { port: place.port, ca: certificate.ca },
    catalogs: catalogsOn(api),
    clusterCatalogs: clusterCatalogsOn(api),

    halt: () => controller.stop("SIGTERM"),
    metrics: async () => (await controller.probe("/metrics")).text(),

    /** Starts the controller anew, with `change` applied to its flags. */
    async run(change = (same) => same) {
      await controller?.stop("SIGTERM");
      controller = await startController(api, { ...place, args: change(flags) });
    },

    /** Pushes a catalog as `NAME:v1`, and gives its `ref` by tag and `resolved` by digest. */
    async push(name, lines) {
      const directory = temporaryDirectory();
      writeFileSync(join(directory, "catalog.json"), lines);
      const digest = await registry.push(`${name}:v1`, { directory });
      return { ref: `${registry.host}/${name}:v1`, resolved: `${registry.host}/${name}@${digest}` };
    },

    async stop() {
      await controller?.stop();
      await Promise.all([api.stop(), registry.stop()]);
    },
  };
}
