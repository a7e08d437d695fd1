import type { V1Service } from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import type * as z from "zod";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import type { PackageGraph } from "../../api/graph.ts";
import { GRPC_PORT, serviceNameOf } from "../../grpc/address.ts";
import type { V0Cluster } from "../../guard/v0/account.ts";
import { addressOfSource, type CatalogSource } from "../../guard/v0/catalog-source.ts";
import { referenceTo } from "../../olm/ownership.ts";
import type { CatalogSources, SourceWrite } from "../../olm/v0/ports.ts";
import { csvObject, groupObject, subscriptionObject } from "../../plan/v0/objects.ts";
import { type Cluster, COMPONENT_LABEL, NAME, NAME_LABEL } from "../client/cluster.ts";
import { type KubeObject, Watch, type WatchOptions } from "../client/watch.ts";
import { writing } from "./olm.ts";
import { NOT_COPIED, V0_API, V0_PATHS } from "./olm-v0-paths.ts";

const SERVICE_LABELS = { [NAME_LABEL]: NAME, [COMPONENT_LABEL]: "grpc" };
const KEPT_GRAPH_CHARACTERS = 16 * 2 ** 20;
/** A source with an address may change with no sign in its status. */
const KEPT_MS = 5 * 60_000;

export interface ClusterV0 extends CatalogSources {
  /** Undefined where OLM v0 is not installed. */
  objects(): V0Cluster | { why: string } | undefined;
  onObjectChange(listener: () => void): void;
  /** All packages of a CatalogSource, named `NAMESPACE/NAME`. */
  read(key: string): Promise<PackageGraph[]>;
}

export function clusterOlmV0(cluster: Cluster, globalNamespace: string): ClusterV0 {
  const { api, log, signal } = cluster;
  const listeners = { sources: [] as (() => void)[], objects: [] as (() => void)[] };
  function watch<T extends KubeObject>(
    path: string,
    heard: (keyof typeof listeners)[],
    options: Partial<WatchOptions<T>> = {},
  ): Watch<T> {
    const changed = (): void => heard.flatMap((name) => listeners[name]).forEach((listener) => listener());
    const found = new Watch<T>({ api, path, log, signal, onListed: changed, isAcrossNamespaces: true, ...options });
    found.onChange(changed);
    return found;
  }
  /** One that the API server has let through half written is passed over, as OLM passes it over. */
  function watchAs<T extends KubeObject>(
    path: string,
    schema: z.ZodType<T>,
    selectors = {},
  ): [Watch<KubeObject>, () => T[]] {
    const trim = (object: KubeObject): KubeObject => schema.safeParse(object).data ?? { metadata: object.metadata };
    const found = watch(path, ["objects"], { trim, selectors });
    return [found, () => found.list().filter((object): object is T => "spec" in object)];
  }
  const sources = watch<CatalogSource>(V0_PATHS.sources, ["sources", "objects"]);
  const selectors = { labelSelector: `${NAME_LABEL}=${NAME},${COMPONENT_LABEL}=grpc` };
  const services = watch<V1Service>(cluster.path("services"), ["sources"], { selectors, isAcrossNamespaces: false });
  const [subscriptionWatch, subscriptions] = watchAs(V0_PATHS.subscriptions, subscriptionObject);
  const [csvWatch, csvs] = watchAs(V0_PATHS.csvs, csvObject, NOT_COPIED);
  const [groupWatch, groups] = watchAs(V0_PATHS.groups, groupObject);
  let isSynced = false;
  void Promise.all([sources.listed, services.listed]).then(() => {
    isSynced = true;
    for (const listener of listeners.sources) listener();
  });

  const graphs = new LRUCache<string, PackageGraph[]>({
    ttl: KEPT_MS,
    maxSize: KEPT_GRAPH_CHARACTERS,
    sizeCalculation: (found) => JSON.stringify(found).length,
  });
  return {
    synced: () => isSynced,
    list: () => sources.list(),
    hasService: ({ metadata }) => services.get(serviceNameOf(metadata.name)) !== undefined,
    onChange: (listener) => listeners.sources.push(listener),
    onObjectChange: (listener) => listeners.objects.push(listener),
    write: (write) => writing(send(cluster, write), write.kind.startsWith("create")),
    objects() {
      if (subscriptionWatch.isMissing) return undefined;
      const watches = {
        Subscriptions: subscriptionWatch,
        CatalogSources: sources,
        ClusterServiceVersions: csvWatch,
        OperatorGroups: groupWatch,
      };
      const [kind, failed] = Object.entries(watches).find(([, { listError }]) => listError) ?? [];
      if (failed) return { why: `cannot list ${kind}: ${messageOf(failed.listError)}` };
      return {
        sources: sources.list(),
        subscriptions: subscriptions(),
        csvs: csvs(),
        groups: groups(),
        globalNamespace,
      };
    },
    async read(key) {
      const source = sources.get(key);
      const address = source && addressOfSource(source);
      if (!address) throw new Error(source ? "it has no address yet" : "it does not exist");
      const version = JSON.stringify([address, source.spec.image, source.status?.connectionState?.lastConnect]);
      const { graphsOfCatalogSource } = await import("../../grpc/client.ts");
      const found = graphs.get(version) ?? (await graphsOfCatalogSource(address, signal));
      if (!graphs.has(version)) graphs.set(version, found);
      return found;
    },
  };
}

function send(cluster: Cluster, write: SourceWrite): Promise<unknown> {
  const { api } = cluster;
  if ("catalog" in write) {
    const name = serviceNameOf(write.catalog.metadata.name);
    const path = cluster.path("services");
    return write.kind === "createService"
      ? api.create(path, serviceOf(name, write.catalog))
      : api.delete(`${path}/${name}`, {});
  }
  const { name, namespace, uid, resourceVersion } = write.source.metadata;
  const path = `/apis/${V0_API}/namespaces/${namespace}/catalogsources`;
  const object = { ...write.source, apiVersion: V0_API, kind: "CatalogSource" };
  if (write.kind === "delete") return api.delete(`${path}/${name}`, { preconditions: { uid, resourceVersion } });
  return write.kind === "create" ? api.create(path, object) : api.replace(`${path}/${name}`, object);
}

function serviceOf(name: string, catalog: Catalog): V1Service {
  return {
    metadata: { name, labels: SERVICE_LABELS, ownerReferences: [referenceTo("Catalog", catalog)] },
    spec: {
      selector: { [NAME_LABEL]: NAME, [COMPONENT_LABEL]: "controller" },
      ports: [{ name: "grpc", port: GRPC_PORT, targetPort: "grpc", appProtocol: "grpc" }],
    },
  };
}
