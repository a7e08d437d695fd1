import type { Readable } from "node:stream";
import type { Logger } from "pino";
import { packLines } from "./write/chunks.ts";
import { BadArchive } from "./receive/bad-archive.ts";
import { CatalogStore, type Delivery, type Received, type StoreParts } from "./catalog-store.ts";
import { ChunkReader } from "./read/chunk-reader.ts";
import type { ChunkRef } from "./format/contents.ts";
import { Format1Revision } from "./repair/format1.ts";
import { Layout } from "./disk/layout.ts";
import { Pack } from "./disk/pack.ts";
import type { RevisionId } from "./format/revision-id.ts";
import { linesIn, type StoredRevision } from "./read/stored-revision.ts";
import type { TarEntry } from "./format/tar.ts";

/** Makes a delivery of canonical records. It parses them, which the serving process itself never does. */
export type Repack = <T>(records: AsyncIterable<Buffer>, use: (delivery: Readable) => Promise<T>) => Promise<T>;

export async function openStore(directory: string, { log, repack }: { log: Logger; repack: Repack }): Promise<Store> {
  const layout = new Layout(directory);
  await layout.recover();
  const store = new Store(layout, log, repack);
  for (const { catalogUid, path } of await layout.packs()) store.of(catalogUid).chunks.adopt(await Pack.load(path));
  for (const id of await layout.revisions()) await store.of(id.catalogUid).load(id);
  return store;
}

/** The revisions on this replica's disk. */
export class Store {
  readonly #parts: StoreParts;
  readonly #repack: Repack;
  readonly #catalogs = new Map<string, CatalogStore>();
  readonly #listeners: ((id: RevisionId) => void)[] = [];

  constructor(layout: Layout, log: Logger, repack: Repack) {
    const announce = (id: RevisionId): void => this.#listeners.forEach((listener) => listener(id));
    this.#parts = { layout, log, reader: new ChunkReader(), announce };
    this.#repack = repack;
  }

  of(catalogUid: string): CatalogStore {
    const catalog = this.#catalogs.get(catalogUid) ?? new CatalogStore(catalogUid, this.#parts);
    this.#catalogs.set(catalogUid, catalog);
    return catalog;
  }

  list(): RevisionId[] {
    return [...this.#catalogs.values()].flatMap((catalog) => catalog.list());
  }

  /** Those that `rebuild` would improve. */
  outdated(): RevisionId[] {
    return [...this.#catalogs.values()].flatMap((catalog) => catalog.outdated());
  }

  /** From memory. Only `open` tells whether the copy is sound. */
  has(id: RevisionId): boolean {
    return this.#catalogs.get(id.catalogUid)?.has(id) ?? false;
  }

  bytes(): number {
    return [...this.#catalogs.values()].reduce((sum, catalog) => sum + catalog.bytes(), 0);
  }

  /** Called when a revision arrives or is rebuilt, or is dropped as damaged or missing. */
  onChange(listener: (id: RevisionId) => void): void {
    this.#listeners.push(listener);
  }

  /**
   * A copy whose records are sound. It is verified on first use, whenever its files have been touched, and if that was
   * last done before `verifiedSince`, which finds damage that leaves no trace in a file's stat.
   */
  async open(id: RevisionId, verifiedSince?: number): Promise<StoredRevision | undefined> {
    return this.has(id) ? this.of(id.catalogUid).open(id, verifiedSince) : undefined;
  }

  /** Takes a revision that a replica sends. Rejects with BadArchive when the archive is at fault. */
  async receiveCopy(id: RevisionId, archive: Readable, options: Omit<Delivery, "accept">): Promise<Received> {
    const accept = (digest: string): RevisionId => {
      if (digest !== id.digest) throw new BadArchive("mismatch", "it has other records than the revision");
      return id;
    };
    const received = await this.of(id.catalogUid).receive(archive, { ...options, accept });
    if (!received) throw new BadArchive("malformed", "it has no manifest");
    return received;
  }

  /** The same from a replica that has it in format 1. */
  receiveFormat1(id: RevisionId, archive: Readable, maxBytes: number): Promise<void> {
    return this.#parts.layout.withScratch(async (folder) => {
      const revision = await Format1Revision.receive(id, archive, folder, maxBytes);
      if (!revision) throw new BadArchive("mismatch", "it has other records than the revision");
      await this.rebuild(revision);
    });
  }

  /** Makes a whole revision of format 2 from the records. Until that is stored, the revision is served as it is. */
  async rebuild(revision: StoredRevision): Promise<void> {
    const { id } = revision;
    const { chunks } = this.of(id.catalogUid);
    const findings: ChunkRef[] = [];
    async function* findingsChunks(): AsyncGenerator<TarEntry> {
      for await (const { id: chunk, bytes, data } of packLines(linesIn(revision, "findings"))) {
        findings.push([chunk, bytes]);
        yield [chunk, data];
      }
    }
    const unpin = chunks.pin(() => findings.map(([chunk]) => chunk));
    try {
      // Findings name the source's files, which the records alone cannot tell.
      if (revision.has("findings")) await chunks.add(findingsChunks());
      const files = { notes: [], ...(revision.has("findings") && { findings }) };
      const options = { maxBytes: Number.POSITIVE_INFINITY, files };
      await this.#repack(revision.read("records"), (delivery) => this.receiveCopy(id, delivery, options));
    } finally {
      unpin();
    }
  }

  /** Removes each revision that no call has wanted for `graceMs`, and the chunks that only such revisions used. */
  async sweep(
    isWanted: (id: RevisionId) => boolean,
    graceMs: number,
    isRunning: (job: string) => boolean,
  ): Promise<void> {
    for (const [uid, catalog] of this.#catalogs) {
      await catalog.sweep(isWanted, graceMs, isRunning);
      if (catalog.isEmpty && catalog.chunks.isIdle) this.#catalogs.delete(uid);
    }
  }
}
