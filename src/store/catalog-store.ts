import type { Readable } from "node:stream";
import type { Logger } from "pino";
import { ignoringFullDisk, messageOf } from "../api/failure.ts";
import { Turns } from "../runtime/turns.ts";
import { ChunkStore } from "./disk/chunk-store.ts";
import { discard, ignoringDamage } from "./disk/files.ts";
import type { Layout } from "./disk/layout.ts";
import { hasBothManifests, readManifest, writeManifest } from "./disk/manifests.ts";
import { prune } from "./disk/prune.ts";
import { bytesOf, idsOf } from "./format/contents.ts";
import type { Image } from "./format/image.ts";
import type { Delivered, Manifest } from "./format/manifest.ts";
import { nameOf, type RevisionId } from "./format/revision-id.ts";
import type { ChunkReader } from "./read/chunk-reader.ts";
import { StoredRevision } from "./read/stored-revision.ts";
import { oversized } from "./receive/bad-archive.ts";
import { layerDigestsOf, RecordHasher } from "./receive/digests.ts";
import { receiveChunks } from "./receive/receive.ts";
import { seal } from "./receive/seal.ts";

/** The image of so few records is measured sooner than a second status is written. */
const QUICK_IMAGE_BYTES = 4 * 2 ** 20;

export interface Delivery {
  /** The most that the archive, and each file once inflated, may take. */
  maxBytes: number;
  /** The Job that sends it. Its chunks are kept while it runs, though no revision names them yet. */
  job?: string;
  /** Gives the manifest to use in place of the archive's. */
  amend?(delivered: Delivered): Promise<Delivered>;
  /** Whether it replaces a sound copy that another zlib has compressed, and so changes the image. */
  replaces?: boolean;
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
  revision: StoredRevision;
  /** Whether its records were sound at the last look. A damaged revision is kept, since its chunks may come back. */
  isSound: boolean;
  measuring?: Promise<void>;
  unwantedSince?: number;
}

/** One Catalog's revisions on this replica's disk. */
export class CatalogStore {
  readonly chunks: ChunkStore;
  readonly #catalogUid: string;
  readonly #parts: StoreParts;
  readonly #hasher: RecordHasher;
  readonly #held = new Map<string, Held>();
  readonly #changes = new Turns();
  #mayHaveGarbage = true;
  #deliveries = 0;

  constructor(catalogUid: string, parts: StoreParts) {
    this.chunks = new ChunkStore(catalogUid, {
      ...parts,
      named: () => this.revisions().flatMap(({ manifest }) => idsOf(manifest.files)),
      onDamage: () => void this.verifyChunks().catch((error: unknown) => this.#report(error)),
    });
    this.#catalogUid = catalogUid;
    this.#parts = parts;
    this.#hasher = new RecordHasher(this.chunks);
  }

  /** Takes in a revision that was found on the disk. */
  async load(id: RevisionId): Promise<void> {
    const { layout, log } = this.#parts;
    const manifest = await readManifest(layout, id);
    if (manifest) return void this.#hold(id, manifest);
    log.error(id, "setting aside a revision of which both manifests are damaged");
    for (const path of layout.manifestsOf(id)) await layout.setAside(path).catch(ignoringFullDisk);
  }

  /** The damaged ones too. */
  revisions(): StoredRevision[] {
    return [...this.#held.values()].map(({ revision }) => revision);
  }

  /** As it was at the last look, sound or not. */
  peek(id: RevisionId): StoredRevision | undefined {
    return this.#held.get(nameOf(id))?.revision;
  }

  has(id: RevisionId): boolean {
    return this.#held.get(nameOf(id))?.isSound ?? false;
  }

  get isEmpty(): boolean {
    return this.#held.size === 0 && this.#deliveries === 0 && !this.#mayHaveGarbage && this.chunks.isIdle;
  }

  async open(id: RevisionId, verifiedSince = Number.NEGATIVE_INFINITY): Promise<StoredRevision | undefined> {
    const known = this.peek(id);
    if (known && !known.isVerifiedSince(verifiedSince)) await this.verifyChunks(verifiedSince);
    const revision = this.peek(id);
    return revision?.has("records") ? revision : undefined;
  }

  /** Waits for it to be measured. */
  async image(id: RevisionId): Promise<Image | undefined> {
    const image = (await this.open(id))?.image();
    const held = this.#held.get(nameOf(id));
    if (image || !held?.isSound) return image;
    await this.#measure(held);
    return (await this.open(id))?.image();
  }

  /** Undefined when the archive has no manifest. */
  async receive(archive: Readable, delivery: Delivery): Promise<Received | undefined> {
    const { chunks } = this;
    const { maxBytes, job } = delivery;
    this.#deliveries++;
    try {
      await this.verifyChunks();
      // A later Job leaves out what is here, so only the first one's chunks are the records in their order.
      const onRecords = this.#held.size === 0 ? this.#hasher.follow(job, maxBytes) : undefined;
      const { manifest: sent, records } = await receiveChunks(archive, chunks, { maxBytes, job, onRecords });
      if (records && bytesOf(records) > maxBytes) throw oversized(maxBytes);
      if (records) this.#hasher.expect(records);
      if (!sent) return undefined;
      const parts = { chunks, hasher: this.#hasher, job, verifyChunks: () => this.verifyChunks() };
      const manifest = await seal((await delivery.amend?.(sent)) ?? sent, maxBytes, parts);
      const id = delivery.accept(manifest.digest, sent.result);
      await this.#changes.take(() => this.#commit(id, manifest, delivery));
      return { digest: manifest.digest, bytes: bytesOf(manifest.files.records), result: sent.result };
    } finally {
      this.#mayHaveGarbage = true;
      this.#deliveries--;
      // Even a delivery that failed may have brought what a damaged revision lacks.
      if ([...this.#held.values()].some(({ isSound }) => !isSound)) await this.#changes.take(() => this.#review());
    }
  }

  /** Reads the packs that have been touched, or were last read before `since`. */
  verifyChunks(since?: number): Promise<void> {
    return this.#changes.take(() => this.#verify(since));
  }

  /** Removes each revision that no call has wanted for `graceMs`, and then the chunks that are left over. */
  sweep(isWanted: (id: RevisionId) => boolean, graceMs: number, isRunning: (job: string) => boolean): Promise<void> {
    const { layout } = this.#parts;
    return this.#changes.take(async () => {
      const now = performance.now();
      for (const held of this.#held.values()) {
        held.unwantedSince = isWanted(held.revision.id) ? undefined : (held.unwantedSince ?? now);
        if (held.unwantedSince !== undefined && now - held.unwantedSince >= graceMs)
          await this.#remove(held.revision.id);
      }
      if (!this.#mayHaveGarbage || this.#deliveries > 0) return;
      await this.#verify();
      this.#mayHaveGarbage = false;
      const isDone = await prune(this.chunks, layout, isRunning).catch((error: unknown) => {
        this.#mayHaveGarbage = true;
        throw error;
      });
      this.#mayHaveGarbage ||= !isDone;
      if (isDone) await layout.keepReserve();
    });
  }

  /** Resolves when nothing is being written in the background. */
  async settled(): Promise<void> {
    await Promise.allSettled([...this.#held.values()].flatMap(({ measuring }) => measuring ?? []));
    await this.#changes.take(async () => {});
  }

  async #commit(id: RevisionId, sealed: Manifest, { replaces }: Delivery): Promise<void> {
    const before = this.peek(id);
    const isSameLayer = before?.manifest.gzipDigest === sealed.gzipDigest;
    if (before?.has("records") && !isSameLayer && !replaces) return;
    const isRepeat = isSameLayer && this.has(id) && before.isWhole;
    const { layerDigest, layerDiffId } = isSameLayer ? before.manifest : sealed;
    const isQuick = !layerDigest && bytesOf(sealed.files.records) <= QUICK_IMAGE_BYTES;
    const manifest = {
      ...sealed,
      ...(isQuick ? await layerDigestsOf(sealed, this.chunks) : { layerDigest, layerDiffId }),
    };
    await writeManifest(this.#parts.layout, id, manifest);
    const held = this.#hold(id, manifest);
    if (!isRepeat) this.#parts.announce(id);
    if (!manifest.layerDigest) this.#measure(held).catch((error: unknown) => this.#report(error));
  }

  /** The image's digests cost a pass over the records, for which no reader of those should wait. */
  #measure(held: Held): Promise<void> {
    const { id, manifest } = held.revision;
    const measure = async (): Promise<void> => {
      const digests = await layerDigestsOf(manifest, this.chunks).catch(ignoringDamage);
      await this.#changes.take(async () => {
        const current = this.peek(id)?.manifest;
        if (!digests || current?.gzipDigest !== manifest.gzipDigest) return;
        await writeManifest(this.#parts.layout, id, { ...current, ...digests }).catch(ignoringFullDisk);
        this.#hold(id, { ...current, ...digests });
        this.#parts.announce(id);
      });
    };
    return (held.measuring ??= measure().finally(() => (held.measuring = undefined)));
  }

  #hold(id: RevisionId, manifest: Manifest): Held {
    const held = { revision: new StoredRevision(id, manifest, this.chunks, this.#parts.reader), isSound: true };
    this.#held.set(nameOf(id), held);
    return held;
  }

  async #verify(since?: number): Promise<void> {
    if (await this.chunks.verify(since)) await this.#review();
  }

  /** Tells of the revisions that are damaged or mended since the last look, and puts back the manifests that are. */
  async #review(): Promise<void> {
    const { layout, log } = this.#parts;
    this.#mayHaveGarbage = true;
    for (const held of this.#held.values()) {
      const { id, manifest } = held.revision;
      const isSound = held.revision.has("records");
      if (isSound && !(await hasBothManifests(layout, id)))
        await writeManifest(layout, id, manifest).catch(ignoringFullDisk);
      if (isSound === held.isSound) continue;
      held.isSound = isSound;
      if (isSound) log.info(id, "a damaged revision is whole again");
      else log.error(id, "a revision lacks chunks of its records, and waits for them");
      this.#parts.announce(id);
    }
  }

  async #remove(id: RevisionId): Promise<void> {
    const { layout, log } = this.#parts;
    this.#held.delete(nameOf(id));
    this.#mayHaveGarbage = true;
    for (const path of layout.manifestsOf(id)) await discard(path);
    log.info(id, "swept a revision");
  }

  #report(error: unknown): void {
    this.#parts.log.error({ catalogUid: this.#catalogUid, cause: messageOf(error) }, "cannot read or write the store");
  }
}
