import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { KubeApi } from "./api.ts";
import { type KubeObject, Watch, type WatchOptions } from "./watch.ts";

export const NAME = "catalog-unpacker";
export const NAME_LABEL = "app.kubernetes.io/name";
export const COMPONENT_LABEL = "app.kubernetes.io/component";

/** The API server as the controller sees it: its own namespace, and watches that end together. */
export class Cluster {
  readonly api: KubeApi;
  readonly namespace: string;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly #lists: Promise<void>[] = [];

  constructor(options: { api: KubeApi; namespace: string; log: Logger; signal: AbortSignal }) {
    this.api = options.api;
    this.namespace = options.namespace;
    this.log = options.log;
    this.signal = options.signal;
    setMaxListeners(0, options.signal);
  }

  /** The path of a collection in the controller's namespace. */
  path(resource: string, group = "/api/v1"): string {
    return `${group}/namespaces/${this.namespace}/${resource}`;
  }

  /** A watch that `listed` waits for. */
  watch<T extends KubeObject>(
    path: string,
    selectors?: WatchOptions["selectors"],
    keeping: Pick<WatchOptions<T>, "namesOnly" | "trim"> = {},
  ): Watch<T> {
    const watch = new Watch<T>({ api: this.api, path, selectors, ...keeping, log: this.log, signal: this.signal });
    this.#lists.push(watch.listed);
    return watch;
  }

  /** The same for one object of the controller's namespace. */
  watchOne<T extends KubeObject>(resource: string, name: string): Watch<T> {
    return this.watch<T>(this.path(resource), { fieldSelector: `metadata.name=${name}` });
  }

  /** Resolves when every watch that was started so far has its first list. */
  async listed(): Promise<void> {
    await Promise.all(this.#lists);
  }
}
