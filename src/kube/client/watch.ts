import { backoffMs, pause, waitAskedBy } from "../../runtime/backoff.ts";
import { linesOf } from "../../runtime/lines.ts";
import type { Logger } from "pino";
import { messageOf } from "../../api/failure.ts";
import type { KubeApi } from "./api.ts";
import { ApiError, errorOf } from "./errors.ts";

const PAGE_SIZE = 250;
const LIST_TIMEOUT_MS = 60_000;
const RETRIES = { firstMs: 250, longestMs: 5000 };

export interface KubeObject {
  metadata?: { name?: string; namespace?: string; resourceVersion?: string; managedFields?: unknown };
}

export interface WatchOptions<T = never> {
  api: KubeApi;
  /** The collection, such as `/api/v1/namespaces/x/pods`. */
  path: string;
  selectors?: { labelSelector?: string; fieldSelector?: string };
  /** Whether objects go by `NAMESPACE/NAME`. */
  isAcrossNamespaces?: boolean;
  /** Keeps only each object's name and version. Not even annotations, in which kubectl leaves a copy of the data. */
  namesOnly?: boolean;
  /** Sees each object before its `managedFields` are dropped, and gives the one to keep. */
  trim?: (object: T) => T;
  /** The server ends each watch after this long, so one that stays silent for longer has a dead connection. */
  watchSeconds?: number;
  /** Called when `listError` has changed. */
  onListed?: () => void;
  log: Logger;
  signal: AbortSignal;
}

interface Page<T> {
  metadata: { resourceVersion: string; continue?: string };
  /** Null in an empty list of names. */
  items: T[] | null;
}

type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T }
  | { type: "ERROR"; object: { code: number; message: string } };

/** A collection in memory, kept current by a list and a watch that outlive any error. */
export class Watch<T extends KubeObject> {
  /** Resolves when the first complete list has arrived. */
  readonly listed: Promise<void>;
  readonly #options: WatchOptions<T>;
  readonly #listeners = new Set<(object: T) => void>();
  #objects = new Map<string, T>();
  /** How far the watch has come. Undefined when a new list is needed. */
  #version: string | undefined;
  /** Why it is not known to be current. */
  listError: unknown = new Error("the first list has not arrived");

  constructor(options: WatchOptions<T>) {
    this.#options = options;
    this.listed = new Promise((resolve) => void this.#run(resolve));
  }

  get(name: string): T | undefined {
    return this.#objects.get(name);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  /** The listener gets the object as it is now or, after a deletion, as it last was. */
  onChange(listener: (object: T) => void, until?: AbortSignal): void {
    this.#listeners.add(listener);
    until?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** Takes in the answer to our own write, so that the next decision need not wait for the watch. */
  put(object: T): void {
    if (isNewer(object.metadata?.resourceVersion, this.#version)) this.#apply(object, false);
  }

  async #run(onListed: () => void): Promise<void> {
    const { signal, log, path } = this.#options;
    for (let failures = 1; !signal.aborted; failures++) {
      const started = performance.now();
      let askedMs = 0;
      try {
        if (this.#version === undefined) {
          this.#version = await this.#list();
          onListed();
          this.#noteList(undefined);
        }
        await this.#watch(this.#version);
      } catch (error) {
        // 410 says that our version is too old; after a restore of etcd other answers say that it is too new.
        if (error instanceof ApiError && error.status !== 429) this.#version = undefined;
        askedMs = waitAskedBy(error);
        // Events have no bookmarks, so a quiet watch of them ends in a 410 every few minutes.
        const isUsual = error instanceof ApiError && (error.status === 410 || (error.status === 404 && failures > 1));
        if (!(error instanceof ApiError && error.status === 410)) this.#noteList(error);
        const level = isUsual ? "debug" : "warn";
        if (!signal.aborted) log[level]({ path }, `the watch broke, and starts again: ${messageOf(error)}`);
      }
      if (performance.now() - started > RETRIES.longestMs) failures = 0;
      await pause(Math.max(failures && backoffMs(failures, RETRIES), askedMs), signal);
    }
  }

  /** Whether the cluster has no such resource. */
  get isMissing(): boolean {
    return this.listError instanceof ApiError && this.listError.status === 404;
  }

  #noteList(error: unknown): void {
    const isNews = messageOf(error) !== messageOf(this.listError);
    this.listError = error;
    if (isNews) this.#options.onListed?.();
  }

  async #list(): Promise<string> {
    const objects = new Map<string, T>();
    let page: Page<T> | undefined;
    do {
      const path = this.#pathWith({ limit: String(PAGE_SIZE), continue: page?.metadata.continue ?? "" });
      const headers = this.#accepting("PartialObjectMetadataList");
      page = await this.#limited(LIST_TIMEOUT_MS, (signal) => this.#options.api.get<Page<T>>(path, signal, headers));
      for (const object of page.items ?? []) objects.set(this.#keyOf(object), this.#trimmed(object));
    } while (page.metadata.continue);

    const before = this.#objects;
    this.#objects = objects;
    for (const [name, object] of new Map([...before, ...objects])) {
      const versions = [before, objects].map((side) => side.get(name)?.metadata?.resourceVersion);
      if (versions[0] !== versions[1]) this.#announce(object);
    }
    return page.metadata.resourceVersion;
  }

  #watch(resourceVersion: string): Promise<void> {
    const { api, watchSeconds = 30 } = this.#options;
    const query = { watch: "true", resourceVersion, allowWatchBookmarks: "true", timeoutSeconds: String(watchSeconds) };
    return this.#limited(watchSeconds * 1250, async (signal) => {
      const headers = this.#accepting("PartialObjectMetadata");
      const response = await api.open(this.#pathWith(query), { signal, headers });
      const error = await errorOf(response);
      if (error) throw error;
      this.#noteList(undefined);
      for await (const line of linesOf(response)) this.#receive(JSON.parse(line) as WatchEvent<T>);
    });
  }

  #receive(event: WatchEvent<T>): void {
    if (event.type === "ERROR") throw new ApiError(event.object.code, event.object.message);
    if (event.type !== "BOOKMARK") this.#apply(event.object, event.type === "DELETED");
    this.#version = event.object.metadata?.resourceVersion;
  }

  #apply(object: T, deleted: boolean): void {
    const key = this.#keyOf(object);
    const known = this.#objects.get(key);
    if (known && isNewer(known.metadata?.resourceVersion, object.metadata?.resourceVersion)) return;
    if (deleted) this.#objects.delete(key);
    else this.#objects.set(key, this.#trimmed(object));
    this.#announce(object);
  }

  #keyOf({ metadata: { name = "", namespace } = {} }: T): string {
    return this.#options.isAcrossNamespaces ? `${namespace}/${name}` : name;
  }

  #accepting(kind: string): Record<string, string> {
    return this.#options.namesOnly ? { accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` } : {};
  }

  #trimmed(whole: T): T {
    const object = this.#options.trim?.(whole) ?? whole;
    const { name, resourceVersion } = object.metadata ?? {};
    delete object.metadata?.managedFields;
    return this.#options.namesOnly ? { ...object, metadata: { name, resourceVersion } } : object;
  }

  #announce(object: T): void {
    for (const listener of this.#listeners) listener(object);
  }

  #pathWith(query: Record<string, string>): string {
    return `${this.#options.path}?${new URLSearchParams({ ...this.#options.selectors, ...query }).toString()}`;
  }

  /** Not AbortSignal.any, which leaks when one of its signals lives as long as the process. */
  async #limited<R>(ms: number, work: (signal: AbortSignal) => Promise<R>): Promise<R> {
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, ms);
    this.#options.signal.throwIfAborted();
    this.#options.signal.addEventListener("abort", abort);
    try {
      return await work(controller.signal);
    } finally {
      clearTimeout(timer);
      this.#options.signal.removeEventListener("abort", abort);
    }
  }
}

function isNewer(version: string | undefined, than: string | undefined): boolean {
  return version !== undefined && than !== undefined && BigInt(version) > BigInt(than);
}
