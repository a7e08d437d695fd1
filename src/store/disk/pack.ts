import type { FileHandle } from "node:fs/promises";
import * as z from "zod";
import { chunkId } from "../format/chunk.ts";
import { joinAndRelease, release } from "../format/deflate.ts";
import { Damage, ignoringDamage, Snapshot } from "./files.ts";
import type { Layout } from "./layout.ts";
import type { TarEntry } from "../format/tar.ts";

const WRITE_BYTES = 512 * 1024;
const LENGTH_BYTES = 4;

const table = z.array(z.tuple([z.string(), z.int().min(1)]));

/** Where a chunk is. */
export interface Place {
  pack: Pack;
  offset: number;
  length: number;
}

/**
 * One file of chunks, so that a delivery costs one sync however many it brings. It never changes.
 * After the chunks come a JSON list of their hashes and lengths, and that list's length in four bytes.
 */
export class Pack {
  readonly path: string;
  /** The Job that delivered it, until a restart. */
  readonly job: string | undefined;
  /** Without those that were found damaged. */
  places = new Map<string, Place>();
  file: Snapshot | undefined;
  verifiedAt = Number.NEGATIVE_INFINITY;

  private constructor(path: string, job?: string) {
    this.path = path;
    this.job = job;
  }

  static async load(path: string): Promise<Pack> {
    const pack = new Pack(path);
    await pack.#readTable().catch(ignoringDamage);
    return pack;
  }

  /** The caller has checked the chunks against their hashes, and gives their buffers away. */
  static async write(layout: Layout, path: string, chunks: AsyncIterable<TarEntry>, job?: string): Promise<Pack> {
    const pack = new Pack(path, job);
    await layout.write(path, async (file) => pack.#locate(await writeChunks(file, chunks)));
    pack.file = new Snapshot(path);
    pack.verifiedAt = performance.now();
    return pack;
  }

  isVerifiedSince(time: number): boolean {
    return this.verifiedAt > time && (this.file?.isUntouched() ?? true);
  }

  /** Reads every chunk, and forgets those that do not have their hash. Gives how many those are. */
  async verify(): Promise<number> {
    const before = this.places.size;
    const sound = new Map<string, Place>();
    const file = await (async () => new Snapshot(this.path))().catch(ignoringDamage);
    for (const [id, place] of file ? this.places : []) {
      const data = await file?.read(Buffer.allocUnsafe(place.length), place.offset).catch(ignoringDamage);
      if (data && chunkId(data) === id) sound.set(id, place);
      if (data) release(data);
    }
    this.places = sound;
    this.file = file;
    this.verifiedAt = performance.now();
    return before - sound.size;
  }

  async #readTable(): Promise<void> {
    const file = new Snapshot(this.path);
    this.file = file;
    const end = file.size - LENGTH_BYTES;
    const length = end < 0 ? 0 : (await file.read(Buffer.alloc(LENGTH_BYTES), end)).readUInt32LE();
    if (length > end) throw new Damage(`${this.path} is cut short`);
    const text = (await file.read(Buffer.allocUnsafe(length), end - length)).toString();
    this.#locate(table.safeParse(parseJson(text)).data?.filter(([, bytes]) => bytes <= file.size) ?? []);
  }

  #locate(lengths: Iterable<[string, number]>): void {
    let offset = 0;
    for (const [id, length] of lengths) {
      this.places.set(id, { pack: this, offset, length });
      offset += length;
    }
  }
}

async function writeChunks(file: FileHandle, chunks: AsyncIterable<TarEntry>): Promise<Map<string, number>> {
  const lengths = new Map<string, number>();
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const [id, data] of chunks) {
    if (lengths.has(id)) continue;
    lengths.set(id, data.length);
    held.push(data);
    bytes += data.length;
    if (bytes < WRITE_BYTES) continue;
    const joined = joinAndRelease(held);
    await file.appendFile(joined);
    release(joined);
    [held, bytes] = [[], 0];
  }
  const list = Buffer.from(JSON.stringify([...lengths]));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(list.length);
  await file.appendFile(Buffer.concat([...held, list, length]));
  return lengths;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
