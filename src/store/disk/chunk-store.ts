import type { Logger } from "pino";
import { type ByteRange, lengthOf } from "../format/range.ts";
import type { TarEntry } from "../format/tar.ts";
import { Damage, discard, isDamage } from "./files.ts";
import type { Layout } from "./layout.ts";
import { Pack, type Place } from "./pack.ts";
import { areSamePages, pagesOver } from "./check.ts";

interface Parts {
  layout: Layout;
  log: Logger;
  /** The chunks that revisions name. */
  named(): string[];
  /** Called when a read has met damage. */
  onDamage(): void;
}

/** One Catalog's chunks, each held once. They are never shared between Catalogs. */
export class ChunkStore {
  readonly packs = new Set<Pack>();
  readonly #catalogUid: string;
  readonly #parts: Parts;
  /** What the reads and deliveries under way need. */
  readonly #pins = new Set<() => string[]>();
  #places = new Map<string, Place>();
  /** Grows whenever a chunk may have come, gone or moved. */
  version = 0;

  constructor(catalogUid: string, parts: Parts) {
    this.#catalogUid = catalogUid;
    this.#parts = parts;
  }

  get isIdle(): boolean {
    return this.#pins.size === 0;
  }

  /** Of all its packs, or of those that one Job has delivered. */
  bytes(job?: string): number {
    return [...this.packs]
      .filter((pack) => job === undefined || pack.job === job)
      .reduce((sum, { size }) => sum + size, 0);
  }

  ids(): string[] {
    return [...this.#places.keys()];
  }

  /** Those that a revision names, or that are pinned. */
  needed(): Set<string> {
    return new Set([...this.#parts.named(), ...[...this.#pins].flatMap((ids) => ids())]);
  }

  has(id: string): boolean {
    return this.#places.has(id);
  }

  /** Use it at once: the chunk may move to another pack. */
  locate(id: string): Place {
    const place = this.#places.get(id);
    if (!place) throw new Damage(`chunk ${id} is missing`);
    return place;
  }

  packsOf(ids: string[]): Pack[] {
    return [...new Set(ids.flatMap((id) => this.#places.get(id)?.pack ?? []))];
  }

  async read(id: string): Promise<Buffer> {
    return this.readAdjacent([this.locate(id)]);
  }

  /** Chunks that lie side by side in one pack, in one read. */
  async readAdjacent(places: [Place, ...Place[]], into?: Buffer): Promise<Buffer> {
    const [{ pack, offset }] = places;
    const bytes = lengthOf(places);
    try {
      const data = await pack.read(into?.subarray(0, bytes) ?? Buffer.allocUnsafe(bytes), offset);
      pack.soundReads.check(offset, data, () => {
        for (const { id, checks, offset: start, length } of places) {
          if (!areSamePages(checks, data.subarray(start - offset).subarray(0, length), 0)) throw changed(id);
        }
      });
      return data;
    } catch (error) {
      throw this.#met(pack, error);
    }
  }

  readPartSync(id: string, part: ByteRange, into: Buffer): Buffer {
    const { pack, offset, length, checks } = this.locate(id);
    const pages = pagesOver(part, length);
    try {
      const data = pack.file.read(into.subarray(0, pages.length), offset + pages.offset);
      if (!areSamePages(checks, data, pages.offset)) throw changed(id);
      return data.subarray(part.offset - pages.offset).subarray(0, part.length);
    } catch (error) {
      throw this.#met(pack, error);
    }
  }

  async *entries(ids: Iterable<string>): AsyncGenerator<TarEntry> {
    for (const id of ids) yield [id, await this.read(id)];
  }

  /** Writes one pack. The caller has checked the chunks against their hashes. */
  async add(chunks: AsyncIterable<TarEntry>, job?: string): Promise<void> {
    const { layout } = this.#parts;
    const pack = await Pack.write(layout, layout.newPack(this.#catalogUid), chunks, job);
    if (pack.places.length === 0) return discard(pack.path);
    this.packs.add(pack);
    this.version++;
    this.#locate(pack);
  }

  /** Keeps chunks from being pruned until the returned function is called. */
  pin(ids: () => string[]): () => void {
    const pin = (): string[] => ids();
    this.#pins.add(pin);
    return () => this.#pins.delete(pin);
  }

  /** Reads the packs that have been touched, or were last read before `time`. Gives whether there were any. */
  async verify(time = Number.NEGATIVE_INFINITY): Promise<boolean> {
    const due = [...this.packs].filter((pack) => !pack.isVerifiedSince(time));
    if (due.length === 0) return false;
    try {
      for (const pack of due) {
        await pack.verify(() => this.needed());
        if (pack.isDamaged) this.#parts.log.error({ file: pack.path }, "found a damaged or missing pack");
      }
    } finally {
      this.relocate();
    }
    return true;
  }

  /** Call it when packs have gone, or their places have changed. */
  relocate(): void {
    this.#places = new Map();
    this.version++;
    for (const pack of this.packs) this.#locate(pack);
  }

  #locate({ places }: Pack): void {
    for (const place of places) if (!this.#places.has(place.id)) this.#places.set(place.id, place);
  }

  #met(pack: Pack, error: unknown): unknown {
    if (!isDamage(error)) return error;
    pack.distrust();
    this.#parts.onDamage();
    return error;
  }
}

function changed(id: string): Damage {
  return new Damage(`chunk ${id} has changed on the disk`);
}
