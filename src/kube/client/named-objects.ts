import type { V1ConfigMap, V1Secret } from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import { hashOf } from "../../runtime/hash.ts";
import type { Cluster } from "./cluster.ts";
import type { Watch } from "./watch.ts";

const MAX_HELD_BYTES = 16 * 2 ** 20;

type DataObject = V1Secret & V1ConfigMap;

export interface Summary {
  /** A Secret's. */
  type: string | undefined;
  /** A hash of the data. The UID salts it, since a status that anyone may read is derived from it. */
  version: string;
}

/** A namespace's Secrets or ConfigMaps. It watches the names of all, and holds only the data that is asked for. */
export class NamedObjects {
  readonly #cluster: Cluster;
  readonly #path: string;
  readonly #names: Watch<DataObject>;
  /** Has a key for each name that was asked for. */
  readonly #summaries = new Map<string, Summary | undefined>();
  readonly #held = new LRUCache<string, DataObject>({
    maxSize: MAX_HELD_BYTES,
    sizeCalculation: (object) => JSON.stringify(object).length,
  });

  constructor(cluster: Cluster, resource: "secrets" | "configmaps") {
    this.#cluster = cluster;
    this.#path = cluster.path(resource);
    this.#names = cluster.watch(this.#path, undefined, { namesOnly: true });
  }

  /** Called when an object that was asked for changes, comes or goes. */
  onChange(listener: () => void): void {
    this.#names.onChange(({ metadata }) => {
      const name = metadata?.name ?? "";
      this.#held.delete(name);
      if (!this.#summaries.has(name)) return;
      this.#summaries.set(name, undefined);
      listener();
    });
  }

  async summary(name: string): Promise<Summary | undefined> {
    const known = this.#summaries.get(name);
    if (known) return known;
    const object = await this.get(name);
    return object && summarise(object);
  }

  async get(name: string): Promise<DataObject | undefined> {
    if (!this.#summaries.has(name)) this.#summaries.set(name, undefined);
    return this.#names.get(name) && (this.#held.get(name) ?? this.#fetch(name));
  }

  /** A list of one name, since the controller's Role need not allow `get`. */
  async #fetch(name: string): Promise<DataObject | undefined> {
    const query = new URLSearchParams({ fieldSelector: `metadata.name=${name}` }).toString();
    const [found] = (await this.#cluster.api.get<{ items: DataObject[] }>(`${this.#path}?${query}`)).items;
    if (!found) return undefined;
    const { metadata: { uid, resourceVersion } = {}, type, data, binaryData } = found;
    const object = { metadata: { uid, resourceVersion }, type, data, binaryData };
    if (resourceVersion === this.#names.get(name)?.metadata?.resourceVersion) {
      this.#held.set(name, object);
      this.#summaries.set(name, summarise(object));
    }
    return object;
  }
}

function summarise({ metadata, type, data, binaryData }: DataObject): Summary {
  return { type, version: hashOf(metadata?.uid, data, binaryData) };
}
