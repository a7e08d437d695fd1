import type { Logger } from "pino";
import { ignoringFullDisk } from "../../api/failure.ts";
import { Damage, type Snapshot } from "./files.ts";
import { discard, type Layout } from "./layout.ts";
import { Pack, type Place } from "./pack.ts";
import type { TarEntry } from "../format/tar.ts";

/** Each update adds a small pack. So many are merged into one. */
const MAX_SMALL_PACKS = 8;
const SMALL_PACK_BYTES = 2 ** 20;

/** One Catalog's chunks, each held once. They are never shared between Catalogs. */
export class ChunkStore {
  readonly #catalogUid: string;
  readonly #layout: Layout;
  readonly #log: Logger;
  readonly #packs = new Set<Pack>();
  /** What the reads and deliveries under way need. */
  readonly #pins = new Set<() => string[]>();
  #places = new Map<string, Place>();
  /** Grows whenever a chunk is lost or moves. */
  version = 0;

  constructor(catalogUid: string, layout: Layout, log: Logger) {
    this.#catalogUid = catalogUid;
    this.#layout = layout;
    this.#log = log;
  }

  get isIdle(): boolean {
    return this.#pins.size === 0;
  }

  /** Of all its packs, or of those that one Job has delivered. */
  bytes(job?: string): number {
    return [...this.#packs]
      .filter((pack) => job === undefined || pack.job === job)
      .reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
  }

  ids(): string[] {
    return [...this.#places.keys()];
  }

  has(id: string): boolean {
    return this.#places.has(id);
  }

  /** Use it at once: the chunk may move to another pack. */
  locate(id: string): Place & { file: Snapshot } {
    const place = this.#places.get(id);
    if (!place?.pack.file) throw new Damage(`chunk ${id} is missing`);
    return { ...place, file: place.pack.file };
  }

  read(id: string): Promise<Buffer> {
    const { file, offset, length } = this.locate(id);
    return file.read(Buffer.allocUnsafe(length), offset);
  }

  async *entries(ids: Iterable<string>): AsyncGenerator<TarEntry> {
    for (const id of ids) yield [id, await this.read(id)];
  }

  packsOf(ids: string[]): Pack[] {
    return [...new Set(ids.flatMap((id) => this.#places.get(id)?.pack ?? []))];
  }

  adopt(pack: Pack): void {
    this.#packs.add(pack);
    for (const [id, place] of pack.places) if (!this.#places.has(id)) this.#places.set(id, place);
  }

  /** The caller has checked the chunks against their hashes. */
  async add(chunks: AsyncIterable<TarEntry>, job?: string): Promise<void> {
    const pack = await Pack.write(this.#layout, this.#layout.newPack(this.#catalogUid), chunks, job);
    if (pack.places.size > 0) this.adopt(pack);
    else await discard(pack.path);
  }

  /** Keeps chunks from being collected until the returned function is called. */
  pin(ids: () => string[]): () => void {
    const pin = (): string[] => ids();
    this.#pins.add(pin);
    return () => this.#pins.delete(pin);
  }

  /** Reads the packs that have been touched, or were last read before `time`, and forgets their damaged chunks. */
  async verify(time = Number.NEGATIVE_INFINITY): Promise<void> {
    for (const pack of this.#packs) {
      const damaged = pack.isVerifiedSince(time) ? 0 : await pack.verify();
      if (damaged === 0) continue;
      this.#log.error({ file: pack.path, chunks: damaged }, "found damaged or missing chunks");
      this.#locateAll();
    }
  }

  /** Removes the chunks that nothing needs, except from the packs of running Jobs. Gives whether that is all of them. */
  async collect(kept: string[], isRunning: (job: string) => boolean): Promise<boolean> {
    await this.verify();
    const needed = (): Set<string> => new Set([...kept, ...[...this.#pins].flatMap((ids) => ids())]);
    const settled = [...this.#packs].filter(({ job }) => job === undefined || !isRunning(job));
    const isLast = this.isIdle && settled.length === this.#packs.size;
    const wanted = needed();
    const usage = settled.map((pack) => {
      const used = [...pack.places].filter(([id, place]) => wanted.has(id) && this.#places.get(id) === place);
      return { pack, ids: used.map(([id]) => id), bytes: used.reduce((sum, [, { length }]) => sum + length, 0) };
    });
    await this.#remove(usage.filter(({ ids }) => ids.length === 0).map(({ pack }) => pack));

    const used = usage.filter(({ ids }) => ids.length > 0);
    const small = used.filter(({ bytes }) => bytes < SMALL_PACK_BYTES);
    const wasteful = used.filter(
      (each) => 2 * each.bytes < dataBytesOf(each.pack) || (small.length > MAX_SMALL_PACKS && small.includes(each)),
    );
    if (wasteful.length === 0) return isLast;
    const moved = wasteful.flatMap(({ ids }) => ids);
    const hadRoom = await this.add(this.entries(moved)).then(() => true, ignoringFullDisk);
    // A delivery that began meanwhile may count on chunks that were not moved.
    if (!hadRoom || [...needed()].some((id) => !wanted.has(id))) return false;
    await this.#remove(wasteful.map(({ pack }) => pack));
    return isLast;
  }

  async #remove(packs: Pack[]): Promise<void> {
    if (packs.length === 0) return;
    for (const pack of packs) this.#packs.delete(pack);
    this.#locateAll();
    for (const { path } of packs) await discard(path);
  }

  #locateAll(): void {
    this.#places = new Map();
    this.version++;
    for (const pack of this.#packs) this.adopt(pack);
  }
}

function dataBytesOf({ places }: Pack): number {
  return [...places.values()].reduce((sum, { length }) => sum + length, 0);
}
