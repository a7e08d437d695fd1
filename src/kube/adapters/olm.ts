import type { V1Pod, V1Service } from "@kubernetes/client-node";
import { API_VERSION, CATALOGS_PATH } from "../../api/catalog.ts";
import { type ClusterCatalog, OLM_API_VERSION } from "../../olm/cluster-catalog.ts";
import { type Olm, type Write, WriteRefused } from "../../olm/ports.ts";
import { ApiError, type KubeApi } from "../client/api.ts";
import { type Cluster, COMPONENT_LABEL, NAME, NAME_LABEL } from "../client/cluster.ts";
import { type KubeObject, Watch, type WatchOptions } from "../client/watch.ts";

const CLUSTER_CATALOGS_PATH = `/apis/${OLM_API_VERSION}/clustercatalogs`;
const CATALOG = { apiVersion: API_VERSION, kind: "Catalog" };
const CLUSTER_CATALOG = { apiVersion: OLM_API_VERSION, kind: "ClusterCatalog" };

/** catalogd's labels differ from release to release; its account does not. */
const CATALOGD_PODS =
  "spec.serviceAccountName=catalogd-controller-manager,status.phase!=Succeeded,status.phase!=Failed";
const OWN_LABELS: Record<string, string> = { [NAME_LABEL]: NAME, [COMPONENT_LABEL]: "controller" };

/** `url` is the base of the URLs in statuses. */
export function clusterOlm(cluster: Cluster, url: string): Olm {
  const { api, log, signal } = cluster;
  // Not `cluster.watch`, which readiness waits for: Catalogs are served even where OLM's CRD is missing.
  const watch = <T extends KubeObject>(path: string, selectors?: WatchOptions["selectors"]): Watch<T> =>
    new Watch<T>({ api, path, selectors, log, signal });
  const clusterCatalogs = watch<ClusterCatalog>(CLUSTER_CATALOGS_PATH);
  const catalogdPods = watch<V1Pod>(cluster.path("pods"), { fieldSelector: CATALOGD_PODS });
  const services = watch<V1Service>(cluster.path("services"));
  const service = serviceOf(url, cluster.namespace);
  let isSynced = false;
  const listed = Promise.all([clusterCatalogs.listed, catalogdPods.listed, services.listed]).then(() => {
    isSynced = true;
  });

  return {
    synced: () => isSynced,
    get: (name) => clusterCatalogs.get(name),
    list: () => clusterCatalogs.list(),
    handover: () => ({
      catalogdRuns: catalogdPods.list().length > 0,
      foreignService: service && !selectsUs(services.get(service)) ? service : undefined,
    }),
    onChange(listener) {
      clusterCatalogs.onChange(({ metadata }) => listener(metadata.name));
      catalogdPods.onChange(() => listener());
      services.onChange(() => listener());
      void listed.then(() => listener());
    },
    async write(write) {
      try {
        await send(api, write);
      } catch (error) {
        if (!(error instanceof ApiError) || error.isTransient) throw error;
        const outdated = "target" in write ? ["Conflict", "NotFound"] : ["AlreadyExists"];
        if (!outdated.includes(error.reason ?? "")) throw new WriteRefused(error.message);
      }
    },
  };
}

function send(api: KubeApi, write: Write): Promise<unknown> {
  if (!("target" in write)) {
    const { metadata, spec } = write;
    return write.kind === "createCatalog"
      ? api.create(CATALOGS_PATH, { ...CATALOG, metadata, spec })
      : api.create(CLUSTER_CATALOGS_PATH, { ...CLUSTER_CATALOG, metadata, spec });
  }
  const { name, uid, resourceVersion } = write.target.metadata;
  const [catalog, clusterCatalog] = [`${CATALOGS_PATH}/${name}`, `${CLUSTER_CATALOGS_PATH}/${name}`];
  switch (write.kind) {
    case "updateCatalog":
      return api.replace(catalog, { ...write.target, ...CATALOG, spec: write.spec });
    case "updateMirror":
      return api.replace(clusterCatalog, { ...write.target, ...CLUSTER_CATALOG, spec: write.spec });
    case "status":
      return api.replace(`${clusterCatalog}/status`, { ...write.target, ...CLUSTER_CATALOG, status: write.status });
    case "metadata":
      return api.merge(clusterCatalog, {
        metadata: { resourceVersion, labels: write.labels, finalizers: write.finalizers },
      });
    case "deleteCatalog":
      return api.delete(catalog, { preconditions: { uid, resourceVersion } });
    case "deleteMirror":
      return api.delete(clusterCatalog, { preconditions: { uid, resourceVersion } });
  }
}

/** The Service of the controller's namespace that the URL names, if it names one. */
function serviceOf(url: string, namespace: string): string | undefined {
  const [name, itsNamespace, suffix] = new URL(url).hostname.split(".");
  return itsNamespace === namespace && suffix === "svc" ? name : undefined;
}

function selectsUs(service: V1Service | undefined): boolean {
  const selector = Object.entries(service?.spec?.selector ?? {});
  return selector.length > 0 && selector.every(([label, value]) => OWN_LABELS[label] === value);
}
