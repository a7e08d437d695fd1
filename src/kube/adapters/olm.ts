import { repeat } from "../client/repeat.ts";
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
const USUAL_LABELS: Record<string, string> = { [NAME_LABEL]: NAME, [COMPONENT_LABEL]: "controller" };

/** `url` is the base of the URLs in statuses, and `labels` are those of our own pod. */
export interface Takeover {
  url: string;
  labels: Record<string, string> | undefined;
}

/** Without a `takeover`, catalogd stays in charge. */
export function clusterOlm(cluster: Cluster, takeover?: Takeover): Olm {
  const { api, log, signal } = cluster;
  // Not `cluster.watch`, which readiness waits for: Catalogs are served even where OLM's CRD is missing.
  const watch = <T extends KubeObject>(path: string, selectors?: WatchOptions["selectors"]): Watch<T> =>
    new Watch<T>({ api, path, selectors, log, signal });
  const listListeners: (() => void)[] = [];
  const onListed = (): void => listListeners.forEach((listener) => listener());
  const clusterCatalogs = new Watch<ClusterCatalog>({ api, path: CLUSTER_CATALOGS_PATH, onListed, log, signal });
  const catalogdPods = takeover && watch<V1Pod>(cluster.path("pods"), { fieldSelector: CATALOGD_PODS });
  const services = takeover && watch<V1Service>(cluster.path("services"));
  const service = takeover && serviceOf(takeover.url, cluster.namespace);
  const selector = (): [string, string][] => Object.entries(services?.get(service ?? "")?.spec?.selector ?? {});
  const isOurs = ([label, value]: [string, string]): boolean => (takeover?.labels ?? USUAL_LABELS)[label] === value;
  let isSynced = false;
  const listed = Promise.all([clusterCatalogs.listed, catalogdPods?.listed, services?.listed]).then(() => {
    isSynced = true;
  });
  return {
    synced: () => isSynced,
    listError: () => clusterCatalogs.listError,
    isMissing: () => clusterCatalogs.isMissing,
    get: (name) => clusterCatalogs.get(name),
    list: () => clusterCatalogs.list(),
    handover: () =>
      catalogdPods && {
        catalogdRuns: catalogdPods.list().length > 0,
        foreignService: selector().length > 0 && selector().every(isOurs) ? undefined : service,
      },
    lead(term) {
      if (!services) return;
      // A plain `kubectl apply` of OLM's manifest merges its selector with ours, into one that matches no pod.
      const separate = repeat({ what: "give catalogd its Service back", log, signal: term }, async () => {
        const ours = selector().filter(isOurs);
        if (ours.length === 0 || ours.length === selector().length) return;
        const { resourceVersion } = services.get(service ?? "")?.metadata ?? {};
        const spec = { selector: Object.fromEntries(ours.map(([label]) => [label, null])) };
        await api.merge(`${cluster.path("services")}/${service}`, { metadata: { resourceVersion }, spec });
      });
      services.onChange(separate, term);
    },
    onChange(listener) {
      clusterCatalogs.onChange(({ metadata }) => listener(metadata.name));
      listListeners.push(() => listener());
      catalogdPods?.onChange(() => listener());
      services?.onChange(() => listener());
      void listed.then(() => listener());
    },
    write: (write) => writing(send(api, write), !("target" in write)),
  };
}

/** Tells a refusal from a write that was merely outdated, and from one that may pass when it is tried again. */
export async function writing(request: Promise<unknown>, isCreation: boolean): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    // 500 is how the API server reports a webhook that does not answer.
    if (!(error instanceof ApiError) || (error.isTransient && error.status !== 500)) throw error;
    const outdated = isCreation ? ["AlreadyExists"] : ["Conflict", "NotFound"];
    if (!outdated.includes(error.reason ?? "")) throw new WriteRefused(error.message);
    return false;
  }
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
      return api.replace(catalog, {
        ...write.target,
        ...CATALOG,
        metadata: { ...write.target.metadata, ...write.metadata },
        spec: write.spec,
      });
    case "updateMirror":
      return api.replace(clusterCatalog, {
        ...write.target,
        ...CLUSTER_CATALOG,
        metadata: { ...write.target.metadata, ...write.metadata },
        spec: write.spec,
      });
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
