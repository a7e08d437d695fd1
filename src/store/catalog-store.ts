import type { Readable } from "node:stream";
import type { Logger } from "pino";
import { ignoringFullDisk } from "../api/failure.ts";
import { MissingChunks } from "./receive/bad-archive.ts";
import type { ChunkReader } from "./read/chunk-reader.ts";
import { ChunkStore } from "./disk/chunk-store.ts";
import { ChunkedRevision } from "./read/chunked-revision.ts";
import { type Contents, FILES, idsOf } from "./format/contents.ts";
import { Format1Revision } from "./repair/format1.ts";
import { discard, type Layout } from "./disk/layout.ts";
import { type Delivered, type Manifest, readManifests, writeManifest } from "./format/manifest.ts";
import { receiveChunks } from "./receive/receive.ts";
import { nameOf, type RevisionId } from "./format/revision-id.ts";
import { Sealer } from "./receive/seal.ts";
import type { StoredRevision } from "./read/stored-revision.ts";

export interface Delivery {
  /** The most that the archive, and each file once inflated, may take. */
  maxBytes: number;
  /** The Job that sends it. Its chunks are kept while it runs, though no revision names them yet. */
  job?: string;
  /** Replaces some of the files that the manifest names. */
  files?: Partial<Contents>;
  /** Names the revision once all of it is verified. By throwing, it refuses it and nothing that is served changes. */
  accept(digest: string, result: Delivered["result"]): RevisionId;
}

export interface Received {
  digest: string;
  bytes: number;
  result: Delivered["result"];
}

export interface StoreParts {
  layout: Layout;
  reader: ChunkReader;
  log: Logger;
  announce(id: RevisionId): void;
}

interface Held {
  id: RevisionId;
  /** Absent for format 1. */
  manifest?: Manifest;
  opened?: { revision: StoredRevision; at: number };
  unwantedSince?: number;
}

/** One Catalog's revisions on this replica's disk. */
export class CatalogStore {
  readonly chunks: ChunkStore;
  readonly #parts: StoreParts;
  readonly #sealer: Sealer;
  readonly #held = new Map<string, Held>();
  #changes: Promise<unknown> = Promise.resolve();
  #mayHaveGarbage = true;
  #deliveries = 0;

  constructor(catalogUid: string, parts: StoreParts) {
    this.chunks = new ChunkStore(catalogUid, parts.layout, parts.log);
    this.#parts = parts;
    this.#sealer = new Sealer(this.chunks);
  }

  /** Takes in a revision that was found on the disk. */
  async load(id: RevisionId): Promise<void> {
    const manifest = (await readManifests(this.#parts.layout, id)).find((copy) => copy !== undefined);
    this.#held.set(nameOf(id), { id, manifest });
    // A migration was cut short just before its end.
    if (manifest) await discard(this.#parts.layout.format1FolderOf(id));
  }

  list(): RevisionId[] {
    return [...this.#held.values()].map(({ id }) => id);
  }

  has(id: RevisionId): boolean {
    return this.#held.has(nameOf(id));
  }

  get isEmpty(): boolean {
    return this.#held.size === 0 && this.#deliveries === 0 && !this.#mayHaveGarbage;
  }

  bytes(): number {
    const opened = [...this.#held.values()].map((held) => held.opened?.revision);
    return opened.reduce(
      (sum, it) => sum + (it instanceof Format1Revision ? it.bytesOnDisk() : 0),
      this.chunks.bytes(),
    );
  }

  /** Those of format 1, and those that have lost a file beside their records. */
  outdated(): RevisionId[] {
    return [...this.#held.values()]
      .filter(({ manifest, opened }) => !manifest || (opened && !isWhole(opened.revision)))
      .map(({ id }) => id);
  }

  async open(id: RevisionId, verifiedSince = Number.NEGATIVE_INFINITY): Promise<StoredRevision | undefined> {
    const current = (): StoredRevision | undefined => {
      const opened = this.#held.get(nameOf(id))?.opened;
      return opened && opened.at > verifiedSince && opened.revision.isUntouched() ? opened.revision : undefined;
    };
    return current() ?? this.#serially(async () => current() ?? this.#verify(id, verifiedSince));
  }

  /** Undefined when the archive has no manifest. */
  async receive(archive: Readable, delivery: Delivery): Promise<Received | undefined> {
    let needed: string[] = [];
    const unpin = this.chunks.pin(() => needed);
    this.#deliveries++;
    try {
      await this.verifyChunks();
      const { manifest: delivered, records } = await receiveChunks(archive, this.chunks, delivery);
      if (records) await this.#sealer.prepare(records, delivery.maxBytes);
      if (!delivered) return undefined;
      const files = { ...delivered.files, ...delivery.files };
      needed = idsOf(files);
      const missing = needed.filter((id) => !this.chunks.has(id));
      if (missing.length > 0) throw new MissingChunks([...new Set(missing)]);
      const manifest = await this.#sealer.seal(files, delivery.maxBytes);
      const id = delivery.accept(manifest.digest, delivered.result);
      const { bytes } = await this.#serially(() => this.#commit(id, manifest));
      return { digest: manifest.digest, bytes, result: delivered.result };
    } finally {
      this.#mayHaveGarbage = true;
      this.#deliveries--;
      unpin();
    }
  }

  verifyChunks(): Promise<void> {
    return this.#serially(() => this.chunks.verify());
  }

  /** Removes each revision that no call has wanted for `graceMs`, and then the chunks that are left over. */
  sweep(isWanted: (id: RevisionId) => boolean, graceMs: number, isRunning: (job: string) => boolean): Promise<void> {
    return this.#serially(async () => {
      const now = performance.now();
      for (const held of this.#held.values()) {
        held.unwantedSince = isWanted(held.id) ? undefined : (held.unwantedSince ?? now);
        if (held.unwantedSince === undefined || now - held.unwantedSince < graceMs) continue;
        await this.#remove(held.id);
        this.#parts.log.info(held.id, "swept a revision");
      }
      if (!this.#mayHaveGarbage || this.#deliveries > 0) return;
      const kept = [...this.#held.values()].flatMap(({ manifest }) => idsOf(manifest?.files ?? {}));
      this.#mayHaveGarbage = false;
      const isDone = await this.chunks.collect(kept, isRunning).catch((error: unknown) => {
        this.#mayHaveGarbage = true;
        throw error;
      });
      this.#mayHaveGarbage ||= !isDone;
    });
  }

  async #commit(id: RevisionId, manifest: Manifest): Promise<StoredRevision> {
    const { layout, reader } = this.#parts;
    const before = this.#held.get(nameOf(id))?.opened?.revision;
    const isRepeat = before !== undefined && isWhole(before) && before.isUntouched();
    await writeManifest(layout, id, manifest);
    const revision = new ChunkedRevision(id, manifest, this.chunks, reader);
    this.#held.set(nameOf(id), { id, manifest, opened: { revision, at: performance.now() } });
    await discard(layout.format1FolderOf(id));
    if (!isRepeat) this.#parts.announce(id);
    return revision;
  }

  async #verify(id: RevisionId, since: number): Promise<StoredRevision | undefined> {
    const { layout, log } = this.#parts;
    const held = this.#held.get(nameOf(id));
    if (!held) return undefined;
    const revision = held.manifest
      ? await this.#verifyChunked(id, held.manifest, since)
      : await Format1Revision.verify(id, layout.format1FolderOf(id));
    if (revision?.has("records")) {
      held.opened = { revision, at: performance.now() };
      return revision;
    }
    log.error(id, "dropping a revision whose records are damaged");
    await this.#remove(id).finally(() => this.#parts.announce(id));
    return undefined;
  }

  async #verifyChunked(id: RevisionId, manifest: Manifest, since: number): Promise<StoredRevision> {
    const { layout, reader } = this.#parts;
    await this.chunks.verify(since);
    const revision = new ChunkedRevision(id, manifest, this.chunks, reader);
    const lacksCopy = revision.has("records") && (await readManifests(layout, id)).includes(undefined);
    if (lacksCopy) await writeManifest(layout, id, manifest).catch(ignoringFullDisk);
    return revision;
  }

  /** Its sound chunks stay until the next sweep, which may save fetching them again. */
  async #remove(id: RevisionId): Promise<void> {
    const { layout } = this.#parts;
    this.#held.delete(nameOf(id));
    this.#mayHaveGarbage = true;
    for (const path of [...layout.manifestsOf(id), layout.format1FolderOf(id)]) await discard(path);
  }

  #serially<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.#changes.then(change);
    this.#changes = result.catch(() => {});
    return result;
  }
}

export function isWhole(revision: StoredRevision): boolean {
  return revision.format === 2 && FILES.every((file) => revision.has(file));
}
