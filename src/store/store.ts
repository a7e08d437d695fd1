import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Logger } from "pino";
import { BundleCache } from "./bundles/cache.ts";
import { CatalogStore, type Delivery, type Received, type StoreParts } from "./catalog-store.ts";
import { Layout } from "./disk/layout.ts";
import { Pack } from "./disk/pack.ts";
import type { Image } from "./format/image.ts";
import type { RevisionId } from "./format/revision-id.ts";
import { ChunkReader } from "./read/chunk-reader.ts";
import type { StoredRevision } from "./read/stored-revision.ts";
import { acceptOnly, BadArchive } from "./receive/bad-archive.ts";
import { migrate } from "./repair/migrate.ts";
import { Rebuilds, type Repack } from "./repair/rebuild.ts";

export async function openStore(directory: string, { log, repack }: { log: Logger; repack: Repack }): Promise<Store> {
  const layout = new Layout(directory);
  await layout.recover();
  const store = new Store(layout, new BundleCache(join(directory, "bundles")), log, repack);
  await store.bundles.load();
  for (const { catalogUid, path } of await layout.entriesOf("packs"))
    store.of(catalogUid).chunks.packs.add(new Pack(path));
  for (const id of await layout.revisions()) await store.of(id.catalogUid).load(id);
  await migrate({ layout, log, repack, catalogOf: (uid) => store.of(uid) });
  await layout.keepReserve();
  return store;
}

/** The revisions on this replica's disk. */
export class Store {
  readonly bundles: BundleCache;
  readonly #parts: StoreParts;
  readonly #rebuilds: Rebuilds;
  readonly #catalogs = new Map<string, CatalogStore>();
  readonly #listeners: ((id: RevisionId) => void)[] = [];

  constructor(layout: Layout, bundles: BundleCache, log: Logger, repack: Repack) {
    this.bundles = bundles;
    const announce = (id: RevisionId): void => this.#listeners.forEach((listener) => listener(id));
    this.#parts = { layout, log, reader: new ChunkReader(), announce };
    this.#rebuilds = new Rebuilds(repack, log);
  }

  of(catalogUid: string): CatalogStore {
    const catalog = this.#catalogs.get(catalogUid) ?? new CatalogStore(catalogUid, this.#parts);
    this.#catalogs.set(catalogUid, catalog);
    return catalog;
  }

  /** The damaged ones too. */
  list(): RevisionId[] {
    return [...this.#catalogs.values()].flatMap((catalog) => catalog.revisions().map(({ id }) => id));
  }

  /** From memory. Only `open` tells whether the copy is still sound. */
  has(id: RevisionId): boolean {
    return this.#catalogs.get(id.catalogUid)?.has(id) ?? false;
  }

  /** From memory, sound or not. */
  peek(id: RevisionId): StoredRevision | undefined {
    return this.#catalogs.get(id.catalogUid)?.peek(id);
  }

  bytes(): number {
    return [...this.#catalogs.values()].reduce((sum, catalog) => sum + catalog.chunks.bytes(), 0);
  }

  /** Called when a revision arrives, is rebuilt or gets its image, and when it is found damaged or whole again. */
  onChange(listener: (id: RevisionId) => void): void {
    this.#listeners.push(listener);
  }

  /**
   * A copy whose records are sound. It is verified on first use, whenever its files have been touched, and if that was
   * last done before `verifiedSince`, which finds damage that leaves no trace in a file's stat.
   */
  async open(id: RevisionId, verifiedSince?: number): Promise<StoredRevision | undefined> {
    return this.#catalogs.get(id.catalogUid)?.open(id, verifiedSince);
  }

  /** Of a sound copy. Waits for it to be measured. */
  async image(id: RevisionId): Promise<Image | undefined> {
    return this.#catalogs.get(id.catalogUid)?.image(id);
  }

  /** Takes a revision that a replica sends. Rejects with BadArchive when the archive is at fault. */
  async receiveCopy(id: RevisionId, archive: Readable, options: Omit<Delivery, "accept">): Promise<Received> {
    const received = await this.of(id.catalogUid).receive(archive, { ...options, accept: acceptOnly(id) });
    if (!received) throw new BadArchive("malformed", "it has no manifest");
    return received;
  }

  /** Makes again from a revision's records what is outdated or damaged. Gives whether it is whole now. */
  rebuild(id: RevisionId): Promise<boolean> {
    return this.#rebuilds.run(this.of(id.catalogUid), id);
  }

  /** Removes each revision that no call has wanted for `graceMs`, and the chunks that only such revisions used. */
  async sweep(
    isWanted: (id: RevisionId) => boolean,
    graceMs: number,
    isRunning: (job: string) => boolean,
  ): Promise<void> {
    for (const [uid, catalog] of this.#catalogs) {
      await catalog.sweep(isWanted, graceMs, isRunning);
      if (catalog.isEmpty) this.#catalogs.delete(uid);
    }
  }

  /** Removes what was set aside or cached for the Catalogs that are gone. */
  discardOrphans(exists: (catalogUid: string) => boolean): Promise<void> {
    this.bundles.keepOnly(exists);
    return this.#parts.layout.discardDamaged(exists);
  }

  /** Resolves when nothing is being written in the background. */
  async settled(): Promise<void> {
    await Promise.all([...this.#catalogs.values()].map((catalog) => catalog.settled()));
  }
}
