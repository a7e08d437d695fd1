import { randomUUID } from "node:crypto";
import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import { stableJson } from "../runtime/hash.ts";
import type { DeclaredCatalog } from "./manifests.ts";
import type { StatusFiles } from "./status-files.ts";

const SAVE_RETRY_MS = 2000;

/** What an API server does for Catalogs, on a folder: UIDs, generations and statuses that outlive the process. */
export class FileCatalogs implements Catalogs {
  readonly #files: StatusFiles;
  /** By UID, the next try at saving a Catalog that the disk had no room for. */
  readonly #unsaved = new Map<string, NodeJS.Timeout>();
  readonly #catalogs = new Map<string, Catalog>();
  readonly #listeners: ((name: string) => void)[] = [];

  constructor(files: StatusFiles) {
    this.#files = files;
    for (const catalog of files.loadAll()) this.#catalogs.set(catalog.metadata.name, catalog);
  }

  /** Makes these the Catalogs, as applying and pruning would. */
  declare(declared: DeclaredCatalog[]): void {
    const names = declared.map(({ name }) => name);
    for (const { metadata } of this.list()) if (!names.includes(metadata.name)) this.#delete(metadata);
    for (const { name, annotations, labels, spec } of declared) {
      const known = this.get(name) ?? blank(name, spec);
      const generation = known.metadata.generation + Number(stableJson(known.spec) !== stableJson(spec));
      const catalog = { ...known, metadata: { ...known.metadata, annotations, labels, generation }, spec };
      if (stableJson(catalog) !== stableJson(this.get(name) ?? null)) this.#save(catalog);
    }
  }

  synced(): boolean {
    return true;
  }

  get(name: string): Catalog | undefined {
    return this.#catalogs.get(name);
  }

  list(): Catalog[] {
    return [...this.#catalogs.values()];
  }

  onChange(listener: (name: string) => void): void {
    this.#listeners.push(listener);
  }

  async writeStatus(catalog: Catalog, status: CatalogStatus): Promise<Catalog | undefined> {
    return this.get(catalog.metadata.name) === catalog ? this.#save({ ...catalog, status }) : undefined;
  }

  /** The reconciler logs each Event, and there is nowhere else to keep one. */
  emit(): void {}

  isUnsaved(uid: string): boolean {
    return this.#unsaved.has(uid);
  }

  mayNameMore(uid: string): boolean {
    return this.isUnsaved(uid) || this.#files.isSetAside(uid);
  }

  #save(changed: Catalog): Catalog {
    const { name, uid, resourceVersion } = changed.metadata;
    const catalog = {
      ...changed,
      metadata: { ...changed.metadata, resourceVersion: String(Number(resourceVersion) + 1) },
    };
    const isSaved = this.#files.save(catalog);
    this.#stopRetrying(uid);
    if (!isSaved) this.#unsaved.set(uid, setTimeout(() => this.#save(catalog), SAVE_RETRY_MS).unref());
    this.#catalogs.set(name, catalog);
    this.#announce(name);
    return catalog;
  }

  #delete({ name, uid }: Catalog["metadata"]): void {
    this.#stopRetrying(uid);
    this.#files.remove(uid);
    this.#catalogs.delete(name);
    this.#announce(name);
  }

  #stopRetrying(uid: string): void {
    clearTimeout(this.#unsaved.get(uid));
    this.#unsaved.delete(uid);
  }

  #announce(name: string): void {
    for (const listener of this.#listeners) listener(name);
  }
}

export function requireDistinctNames(declared: DeclaredCatalog[]): void {
  const names = declared.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new Error(`two Catalogs are named ${twice}; rename one`);
}

function blank(name: string, spec: Catalog["spec"]): Catalog {
  return {
    metadata: { name, uid: randomUUID(), generation: 1, resourceVersion: "0" },
    spec,
    status: { observedGeneration: -1 },
  };
}
