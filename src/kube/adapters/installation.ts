import { LRUCache } from "lru-cache";
import type { PackageGraph } from "../../api/graph.ts";
import { codeOf, messageOf } from "../../api/failure.ts";
import type { Catalogs, Installation } from "../../controller/ports.ts";
import { graphsOfCatalogd } from "../../fbc/catalogd-graphs.ts";
import { bodyOf, HttpClient } from "../../http/client.ts";
import { OLM_API_VERSION } from "../../olm/cluster-catalog.ts";
import type { Olm } from "../../olm/ports.ts";
import { readExtension } from "../../plan/extension.ts";
import { offersOfCluster } from "../../plan/offers.ts";
import type { Cluster } from "../client/cluster.ts";
import { type KubeObject, Watch } from "../client/watch.ts";

const STALL_MS = 15_000;
const KEPT_GRAPH_CHARACTERS = 8 * 2 ** 20;

interface Parts {
  cluster: Cluster;
  catalogs: Catalogs;
  olm: Olm;
  /** The CA of our own certificate, which also signs catalogd's. */
  authority(): string | undefined;
}

export function clusterInstallation(parts: Parts): Installation {
  const { cluster, catalogs, olm } = parts;
  const { api, log, signal } = cluster;
  const listeners: (() => void)[] = [];
  const changed = (): void => listeners.forEach((listener) => listener());
  const path = `/apis/${OLM_API_VERSION}/clusterextensions`;
  const extensions = new Watch<KubeObject>({ api, path, onListed: changed, log, signal });
  for (const source of [extensions, olm, catalogs]) source.onChange(changed);
  return {
    current() {
      if (extensions.isMissing) return undefined;
      if (extensions.listError) throw new Error(`cannot list ClusterExtensions: ${messageOf(extensions.listError)}`);
      if (!olm.synced()) throw new Error("cannot list ClusterCatalogs yet");
      // OLM resolves nothing more for an extension that is being deleted, or that has another kind of source.
      const resolved = extensions.list().filter(isResolved);
      return { extensions: resolved.map(readExtension), offers: offersOfCluster(catalogs.list(), olm.list()) };
    },
    readCatalogd: catalogdReader(parts),
    onChange: (listener) => listeners.push(listener),
  };
}

function isResolved(object: KubeObject): boolean {
  const { metadata, spec } = object as {
    metadata: { deletionTimestamp?: string };
    spec: { source: { catalog?: object } };
  };
  return !metadata.deletionTimestamp && spec.source.catalog !== undefined;
}

/** One package may cost the download of a whole catalog, so each is remembered for as long as the image is the same. */
function catalogdReader(parts: Parts): Installation["readCatalogd"] {
  const client = new HttpClient();
  const known = new LRUCache<string, PackageGraph[]>({
    maxSize: KEPT_GRAPH_CHARACTERS,
    sizeCalculation: (graphs, key) => key.length + JSON.stringify(graphs).length,
  });
  return async ({ base, ref }, packages) => {
    const get = async (path: string): Promise<AsyncIterable<Buffer> | undefined> => {
      const request = { url: new URL(base + path), tls: { ca: parts.authority() }, signal: parts.cluster.signal };
      // The words must stay the same between tries, since they go into a status.
      const response = await client.send({ ...request, timeoutMs: STALL_MS }).catch((error: unknown) => {
        throw new Error(`catalogd cannot be reached (${codeOf(error) ?? "no answer"})`);
      });
      if (response.statusCode === 200) return bodyOf(response, STALL_MS);
      response.resume();
      if (response.statusCode === 404) return undefined;
      throw new Error(`catalogd answered ${response.statusCode}`);
    };
    const keyOf = (name: string): string => `${base} ${ref} ${name}`;
    const remembered = [...packages].flatMap((name) => known.get(keyOf(name)) ?? []);
    const wanted = new Set([...packages].filter((name) => !known.has(keyOf(name))));
    const read = wanted.size > 0 ? await graphsOfCatalogd(get, wanted) : [];
    for (const name of wanted)
      known.set(
        keyOf(name),
        read.filter((graph) => graph.name === name),
      );
    return [...remembered, ...read];
  };
}
