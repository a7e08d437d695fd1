import type { FileHandle } from "node:fs/promises";
import { release } from "../format/deflate.ts";
import { encodeTable } from "../format/pack-table.ts";
import { lengthOf } from "../format/range.ts";
import type { TarEntry } from "../format/tar.ts";
import { isSameStamp, QuickFile, readAt, type Stamp, stampOf, writeDurably } from "./files.ts";
import type { Layout } from "./layout.ts";
import { checksOf, SoundReads } from "./check.ts";
import { type Found, scanPack } from "./scan.ts";

const WRITE_BYTES = 512 * 1024;

/** Where a chunk is. */
export interface Place extends Found {
  pack: Pack;
}

/** One file of chunks, so that a delivery costs one sync however many it brings. It is only ever cut shorter. */
export class Pack {
  readonly path: string;
  readonly file: QuickFile;
  /** The Job that delivered it, until a restart. */
  readonly job: string | undefined;
  /** Of the sound chunks, in the file's order. Empty until it is verified. */
  places: Place[] = [];
  isDamaged = false;
  soundReads = new SoundReads();
  readonly #reads = new Set<Promise<Buffer>>();
  #stamp: Stamp | undefined;
  #verifiedAt = Number.NEGATIVE_INFINITY;

  constructor(path: string, job?: string) {
    this.path = path;
    this.file = new QuickFile(path);
    this.job = job;
    this.#stamp = stampOf(path);
  }

  /** The caller has checked the chunks against their hashes, and gives their buffers away. */
  static async write(layout: Layout, path: string, chunks: AsyncIterable<TarEntry>, job?: string): Promise<Pack> {
    let found: Found[] = [];
    await layout.write(path, async (file) => void (found = await writeChunks(file, chunks)));
    const pack = new Pack(path, job);
    pack.#hold(found);
    return pack;
  }

  get size(): number {
    return this.#stamp?.size ?? 0;
  }

  isVerifiedSince(time: number): boolean {
    return this.#verifiedAt > time && isSameStamp(this.#stamp, stampOf(this.path));
  }

  /** Has it verified again before its next use. */
  distrust(): void {
    this.#verifiedAt = Number.NEGATIVE_INFINITY;
  }

  async verify(wanted: () => ReadonlySet<string>): Promise<void> {
    const stamp = stampOf(this.path);
    const { found, isDamaged } = await scanPack(this.path, stamp?.size ?? 0, wanted);
    this.#stamp = stamp;
    this.isDamaged = isDamaged;
    this.#hold(found);
  }

  /** A read that is under way keeps `truncate` waiting. */
  async read(into: Buffer, position: number): Promise<Buffer> {
    const read = readAt(this.path, into, position);
    this.#reads.add(read);
    return read.finally(() => this.#reads.delete(read));
  }

  /** Cuts off the chunks that have been taken from the end of `places`. The new table goes over them, and needs no room. */
  async truncate(): Promise<void> {
    const [end, table] = [lengthOf(this.places), tableOf(this.places)];
    await Promise.allSettled(this.#reads);
    await writeDurably(this.path, "r+", async (file) => {
      await file.write(table, 0, table.length, end);
      await file.sync();
      await file.truncate(end + table.length);
    });
    this.#stamp = stampOf(this.path);
  }

  #hold(found: Found[]): void {
    this.places = found.map(({ id, offset, length, checks }) => ({ id, offset, length, checks, pack: this }));
    // Another file may have taken its name.
    this.file.close();
    this.soundReads = new SoundReads();
    this.#verifiedAt = performance.now();
  }
}

async function writeChunks(file: FileHandle, chunks: AsyncIterable<TarEntry>): Promise<Found[]> {
  const found = new Map<string, Found>();
  const buffer = Buffer.allocUnsafeSlow(WRITE_BYTES);
  let [offset, held] = [0, 0];
  for await (const [id, data] of chunks) {
    if (found.has(id)) continue;
    found.set(id, { id, offset, length: data.length, checks: checksOf(data) });
    offset += data.length;
    for (let done = 0; done < data.length; ) {
      const copied = data.copy(buffer, held, done);
      [done, held] = [done + copied, (held + copied) % WRITE_BYTES];
      if (held === 0) await file.appendFile(buffer);
    }
    release(data);
  }
  await file.appendFile(buffer.subarray(0, held));
  await file.appendFile(tableOf([...found.values()]));
  release(buffer);
  return [...found.values()];
}

function tableOf(found: Found[]): Buffer {
  return encodeTable(found.map(({ id, length }) => [id, length]));
}
