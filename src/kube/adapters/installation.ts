import type { V1ConfigMap } from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import { codeOf, messageOf } from "../../api/failure.ts";
import type { PackageGraph } from "../../api/graph.ts";
import { graphsOfCatalogd } from "../../fbc/graph/catalogd-graphs.ts";
import type { OlmObjects } from "../../guard/account.ts";
import { bodyOf, HttpClient } from "../../http/client.ts";
import { OLM_API_VERSION } from "../../olm/cluster-catalog.ts";
import type { Olm } from "../../olm/ports.ts";
import type { Installation } from "../../ports/installation.ts";
import type { Cluster } from "../client/cluster.ts";
import { type KubeObject, Watch } from "../client/watch.ts";
import { decodeMemory, encodeMemory, MEMORY_CONFIG_MAP } from "./memory.ts";
import type { ClusterV0 } from "./olm-v0.ts";
import { clusterSurroundings } from "./surroundings.ts";

const STALL_MS = 15_000;
const KEPT_GRAPH_CHARACTERS = 8 * 2 ** 20;

interface Parts {
  cluster: Cluster;
  olm: Olm | undefined;
  v0: ClusterV0 | undefined;
  /** The CA of our own certificate, which also signs catalogd's. */
  authority(): string | undefined;
}

export function clusterInstallation(parts: Parts): Installation {
  const { cluster, olm, v0: olmV0 } = parts;
  const { api, log, signal } = cluster;
  const listeners: (() => void)[] = [];
  let objects: OlmObjects | undefined;
  const changed = (): void => {
    objects = undefined;
    for (const listener of listeners) listener();
  };
  const watching = { api, onListed: changed, log, signal };
  const extensions = olm && new Watch<KubeObject>({ ...watching, path: `/apis/${OLM_API_VERSION}/clusterextensions` });
  const path = cluster.path("configmaps");
  const selectors = { fieldSelector: `metadata.name=${MEMORY_CONFIG_MAP}` };
  const configMaps = new Watch<V1ConfigMap>({ ...watching, path, selectors });
  for (const source of [extensions, olm, configMaps]) source?.onChange(changed);
  olmV0?.onObjectChange(changed);

  function read(): OlmObjects {
    const v0 = olmV0?.objects();
    if (v0 && "why" in v0) return { kind: "unreadable", why: v0.why };
    if (!olm || !extensions || extensions.isMissing)
      return v0 ? { kind: "listed", memory: {}, v0 } : { kind: "absent" };
    const errors = {
      ClusterExtensions: extensions.listError,
      ClusterCatalogs: olm.listError(),
      ConfigMaps: configMaps.listError,
    };
    const [kind, error] = Object.entries(errors).find(([, each]) => each) ?? [];
    if (error) return { kind: "unreadable", why: `cannot list ${kind}: ${messageOf(error)}` };
    try {
      const memory = decodeMemory(configMaps.get(MEMORY_CONFIG_MAP));
      return { kind: "listed", extensions: extensions.list(), clusterCatalogs: olm.list(), memory, v0 };
    } catch (damage) {
      return { kind: "unreadable", why: messageOf(damage) };
    }
  }

  return {
    objects: () => (objects ??= read()),
    async remember(memory) {
      const metadata = configMaps.get(MEMORY_CONFIG_MAP)?.metadata;
      const object = { metadata: metadata ?? { name: MEMORY_CONFIG_MAP }, ...encodeMemory(memory) };
      configMaps.put(
        await (metadata
          ? api.replace<V1ConfigMap>(`${path}/${MEMORY_CONFIG_MAP}`, object)
          : api.create<V1ConfigMap>(path, object)),
      );
    },
    readCatalogd: catalogdReader(parts),
    readCatalogSource: olmV0 && ((key) => olmV0.read(key)),
    // The rest is for warnings, which a status does not have.
    surroundings: { crd: clusterSurroundings(api).crd },
    onChange: (listener) => listeners.push(listener),
  };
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
      response.destroy();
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
