import {
  type CatalogListing,
  type CatalogRecord,
  type Diff,
  type Finding,
  type ImageUse,
  type PackageSummary,
  REVISION_HEADER,
} from "../api/content.ts";
import type { PackageGraph } from "../api/graph.ts";
import type { CatalogStatus, PublishedRevision } from "../api/status.ts";
import { jsonOf, recordsOf, verified } from "./bodies.ts";
import { CatalogError, type ClientOptions, Connection, type Reply } from "./connection.ts";

import { sleep } from "./platform.ts";

export interface ReadOptions {
  /** The digest of a kept revision. When omitted, the served one. */
  revision?: string;
  signal?: AbortSignal;
}

export interface WatchOptions {
  /** Ends the watch. */
  signal?: AbortSignal;
  /** How often to poll the status. 5 s when omitted. */
  intervalMs?: number;
  /** Hears of each failure, after which the watch goes on. When omitted, any but a 410 or a 503 ends it. */
  onError?: (error: unknown) => void;
}

const DEFAULT_INTERVAL_MS = 5000;
const MAX_FOLLOWS = 3;
/** Keeps an address well within what servers and proxies take. */
const PACKAGES_PER_REQUEST = 50;

/** Reads catalogs from a catalog-unpacker. */
export class CatalogClient {
  readonly #connection: Connection;

  constructor(options: ClientOptions) {
    this.#connection = new Connection(options);
  }

  /** The catalogs that this client may read. */
  async list({ signal }: { signal?: AbortSignal } = {}): Promise<CatalogListing[]> {
    const { body } = await this.#connection.get("/catalogs", signal);
    return (await jsonOf<{ catalogs: CatalogListing[] }>(body)).catalogs;
  }

  async get(catalog: string, { signal }: { signal?: AbortSignal } = {}): Promise<CatalogListing> {
    return jsonOf((await this.#connection.get(pathOf(catalog), signal)).body);
  }

  async status(catalog: string, options: { signal?: AbortSignal } = {}): Promise<CatalogStatus> {
    return (await this.get(catalog, options)).status;
  }

  /** Every record. After the last one it throws if they lack the revision's digest, so act on them only then. */
  async *records(catalog: string, options: ReadOptions = {}): AsyncGenerator<CatalogRecord> {
    const { body, digest } = await this.#read(catalog, "all", options);
    yield* recordsOf(verified(body, digest));
  }

  /** The records that have every given value. A package's own record has a `name` and no `package`. */
  async *metas(
    catalog: string,
    options: ReadOptions & { schema?: string; package?: string; name?: string } = {},
  ): AsyncGenerator<CatalogRecord> {
    const query = queryOf({ schema: options.schema, package: options.package, name: options.name });
    if (query === "") yield* this.records(catalog, options);
    else yield* recordsOf((await this.#read(catalog, `metas${query}`, options)).body);
  }

  /**
   * With `q`, those whose name, display name, description, keywords or provided kinds have each of its words.
   * With `provides`, those that provide that `KIND` or `KIND.GROUP`.
   */
  async packages(
    catalog: string,
    options: ReadOptions & { q?: string; provides?: string } = {},
  ): Promise<PackageSummary[]> {
    const query = queryOf({ q: options.q, provides: options.provides });
    const { body } = await this.#read(catalog, `packages${query}`, options);
    return (await jsonOf<{ packages: PackageSummary[] }>(body)).packages;
  }

  /** Every record of one package, its `olm.package` included. */
  async package(catalog: string, name: string, options: ReadOptions = {}): Promise<CatalogRecord[]> {
    const { body } = await this.#read(catalog, `packages/${segmentOf(name)}`, options);
    const records: CatalogRecord[] = [];
    for await (const record of recordsOf(body)) records.push(record);
    return records;
  }

  /** The address of a package's icon, for an `img`. It has one if its summary says `hasIcon`. */
  iconUrl(catalog: string, name: string, { revision }: Pick<ReadOptions, "revision"> = {}): string {
    return `${this.#connection.base}${baseOf(catalog, revision)}/api/v1/packages/${segmentOf(name)}/icon`;
  }

  /** The upgrade graphs of those of the packages that the catalog has, all from one revision. */
  async graphs(catalog: string, packages: Iterable<string>, options: ReadOptions = {}): Promise<PackageGraph[]> {
    const names = [...new Set(packages)];
    const graphs: PackageGraph[] = [];
    for (let { revision } = options; names.length > 0; ) {
      const query = new URLSearchParams(
        names.splice(0, PACKAGES_PER_REQUEST).map((name): [string, string] => ["package", name]),
      );
      const { body, digest } = await this.#read(catalog, `graphs?${query.toString()}`, { ...options, revision });
      graphs.push(...(await jsonOf<{ graphs: PackageGraph[] }>(body)).graphs);
      revision = digest;
    }
    return graphs;
  }

  /** The images that its bundles name. With `since`, only those that that kept revision does not. */
  async images(catalog: string, options: ReadOptions & { since?: string } = {}): Promise<ImageUse[]> {
    const { body } = await this.#read(catalog, `images${queryOf({ since: options.since })}`, options);
    return (await jsonOf<{ images: ImageUse[] }>(body)).images;
  }

  async findings(catalog: string, options: ReadOptions = {}): Promise<Finding[]> {
    return (await jsonOf<{ findings: Finding[] }>((await this.#read(catalog, "findings", options)).body)).findings;
  }

  /** What changed since the kept revision whose digest is `from`. */
  async diff(catalog: string, from: string, options: ReadOptions = {}): Promise<Diff> {
    return jsonOf((await this.#read(catalog, `diff${queryOf({ from })}`, options)).body);
  }

  /**
   * Calls back with the served revision, and then with each that replaces it. Calls never overlap, and one that fails
   * is made again with whatever is served by then. Resolves when `signal` ends it.
   */
  async watch(
    catalog: string,
    onRevision: (revision: PublishedRevision) => void | Promise<void>,
    { signal, intervalMs = DEFAULT_INTERVAL_MS, onError }: WatchOptions = {},
  ): Promise<void> {
    let handled: PublishedRevision | undefined;
    while (!signal?.aborted) {
      try {
        const status = await this.status(catalog, { signal });
        if (status.revision && isNews(status.revision, handled)) {
          await onRevision(status.revision);
          handled = status.revision;
        }
      } catch (error) {
        if (signal?.aborted) return;
        if (onError) onError(error);
        else if (!isPassing(error)) throw error;
      }
      await sleep(intervalMs, signal).catch(() => {});
    }
  }

  /** Goes by the digest in the status, so that a lagging replica cannot answer with older content. */
  async #read(catalog: string, route: string, options: ReadOptions): Promise<Reply & { digest: string }> {
    const servedDigest = async (): Promise<string | undefined> =>
      (await this.status(catalog, options)).revision?.digest;
    let digest = options.revision ?? (await servedDigest());
    for (let follows = 0; ; follows++) {
      try {
        const reply = await this.#connection.get(`${baseOf(catalog, digest)}/api/v1/${route}`, options.signal);
        return { ...reply, digest: digest ?? String(reply.headers[REVISION_HEADER]) };
      } catch (error) {
        const isGone = error instanceof CatalogError && error.status === 410;
        if (!isGone || options.revision !== undefined || follows === MAX_FOLLOWS) throw error;
        digest = await servedDigest();
      }
    }
  }
}

/** A lagging replica may still show the revision before; a rollback to it has a later `publishedAt`. */
function isNews(revision: PublishedRevision, handled: PublishedRevision | undefined): boolean {
  if (!handled) return true;
  return revision.digest !== handled.digest && Date.parse(revision.publishedAt) >= Date.parse(handled.publishedAt);
}

function isPassing(error: unknown): boolean {
  return error instanceof CatalogError && (error.status === 410 || error.status === 503);
}

function pathOf(catalog: string): string {
  return `/catalogs/${segmentOf(catalog)}`;
}

function baseOf(catalog: string, digest: string | undefined): string {
  return digest === undefined ? pathOf(catalog) : `${pathOf(catalog)}/revisions/${segmentOf(digest)}`;
}

function segmentOf(name: string): string {
  // A URL would drop these, and so name another route.
  if (/^\.{0,2}$/.test(name)) throw new CatalogError(`"${name}" is not a name`);
  return encodeURIComponent(name).replaceAll("%3A", ":");
}

function queryOf(values: Record<string, string | undefined>): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) query.set(name, value);
  return query.size > 0 ? `?${query.toString()}` : "";
}
