import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";
import { stableJson } from "../runtime/hash.ts";
import type { Catalogs } from "../controller/ports.ts";
import type { DeclaredCatalog } from "./manifests.ts";

const FORMAT = 1;

/** What an API server does for Catalogs, on a folder: UIDs, generations and statuses that outlive the process. */
export class FileCatalogs implements Catalogs {
  readonly #directory: string;
  readonly #catalogs = new Map<string, Catalog>();
  readonly #listeners: ((name: string) => void)[] = [];

  constructor(directory: string) {
    this.#directory = directory;
    mkdirSync(directory, { recursive: true });
    for (const file of readdirSync(directory).map((name) => join(directory, name))) {
      if (file.endsWith(".json")) this.#load(file);
      else rmSync(file, { recursive: true });
    }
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

  #load(file: string): void {
    const { format, catalog } = JSON.parse(readFileSync(file, "utf8")) as { format: number; catalog: Catalog };
    if (format !== FORMAT) throw new Error(`${file} is from a newer release; upgrade, or choose another --data-dir`);
    this.#catalogs.set(catalog.metadata.name, catalog);
  }

  /** Synchronous, so that nothing comes between a write's check of the version and the write. */
  #save(changed: Catalog): Catalog {
    const resourceVersion = String(Number(changed.metadata.resourceVersion) + 1);
    const catalog = { ...changed, metadata: { ...changed.metadata, resourceVersion } };
    const file = this.#fileOf(catalog.metadata);
    writeFileSync(`${file}.partial`, JSON.stringify({ format: FORMAT, catalog }), { flush: true });
    renameSync(`${file}.partial`, file);
    this.#catalogs.set(catalog.metadata.name, catalog);
    this.#announce(catalog.metadata.name);
    return catalog;
  }

  #delete(metadata: Catalog["metadata"]): void {
    rmSync(this.#fileOf(metadata), { force: true });
    this.#catalogs.delete(metadata.name);
    this.#announce(metadata.name);
  }

  #fileOf({ uid }: Catalog["metadata"]): string {
    return join(this.#directory, `${uid}.json`);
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
