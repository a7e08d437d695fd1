// Store format 1: a folder of whole files for each revision. Such a revision is served until it has been rebuilt.
import { createHash } from "node:crypto";
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import * as z from "zod";
import type { FileName } from "../format/contents.ts";
import { ignoringDamage, Snapshot } from "../disk/files.ts";
import { parseJson } from "../disk/pack.ts";
import type { RevisionId } from "../format/revision-id.ts";
import { digestOf } from "../receive/seal.ts";
import {
  type ByteRange,
  type Download,
  type IndexEntry,
  linesIn,
  merged,
  Rebuilding,
  type StoredRevision,
} from "../read/stored-revision.ts";
import type { Chunks, TarEntry } from "../format/tar.ts";
import { entriesOf } from "../receive/untar.ts";

const PLAIN = "records.jsonl";
const GZIPPED = "records.jsonl.gz";
const MANIFEST = "manifest.json";
/** What one replica sends another, in this order. Neighbouring entries of one name are parts of one file. */
const SENT = [GZIPPED, "index.jsonl", "packages.jsonl", "graphs.jsonl", "findings.jsonl", MANIFEST];
const READ_BYTES = 128 * 1024;
const MAX_PART_BYTES = 4 * 2 ** 20;

const manifest = z.object({ files: z.record(z.string(), z.object({ digest: z.string() })) });

type Sound = Map<string, { file: Snapshot; digest: string }>;

export class Format1Revision implements StoredRevision {
  readonly id: RevisionId;
  readonly format = 1;
  readonly bytes: number;
  readonly #sound: Sound;

  private constructor(id: RevisionId, bytes: number, sound: Sound) {
    this.id = id;
    this.bytes = bytes;
    this.#sound = sound;
  }

  /** Undefined when neither form of the records is sound. */
  static async verify(id: RevisionId, folder: string): Promise<Format1Revision | undefined> {
    const text = await readFile(join(folder, MANIFEST), "utf8").catch(ignoringDamage);
    const promised = manifest.safeParse(parseJson(text ?? "")).data?.files;
    const sound: Sound = new Map();
    for (const name of [PLAIN, ...SENT]) {
      const found = await measureFile(join(folder, name)).catch(ignoringDamage);
      const isSound =
        name === MANIFEST ? promised : found?.digest === (name === PLAIN ? id.digest : promised?.[name]?.digest);
      if (found && isSound) sound.set(name, found);
    }
    const plain = sound.get(PLAIN);
    if (plain) return new Format1Revision(id, plain.file.size, sound);
    const gzipped = await measureFile(join(folder, GZIPPED)).catch(ignoringDamage);
    const inflated = gzipped && (await measure(gunzipped(gzipped.file)).catch(ignoringDamage));
    return gzipped && inflated?.digest === id.digest
      ? new Format1Revision(id, inflated.bytes, sound.set(GZIPPED, gzipped))
      : undefined;
  }

  /** Writes into `folder` what a replica that has format 1 sends. */
  static async receive(
    id: RevisionId,
    archive: Readable,
    folder: string,
    maxBytes: number,
  ): Promise<Format1Revision | undefined> {
    for await (const [name, part] of entriesOf(archive, maxBytes, () => MAX_PART_BYTES)) {
      if (SENT.includes(name)) await appendFile(join(folder, name), part);
    }
    return Format1Revision.verify(id, folder);
  }

  async *entries(): AsyncGenerator<TarEntry> {
    for (const name of SENT) {
      yield [name, Buffer.alloc(0)];
      const file = this.#sound.get(name)?.file;
      if (file) for await (const part of readRanges(file)) yield [name, part];
    }
  }

  bytesOnDisk(): number {
    return [...this.#sound.values()].reduce((sum, { file }) => sum + file.size, 0);
  }

  has(file: FileName): boolean {
    return file === "records" || this.#sound.has(`${file}.jsonl`);
  }

  isUntouched(): boolean {
    return [...this.#sound.values()].every(({ file }) => file.isUntouched());
  }

  tagOf(file: FileName): string {
    return this.#require(`${file}.jsonl`).digest;
  }

  read(file: FileName, range?: ByteRange): AsyncIterable<Buffer> {
    if (file === "records" && !range && !this.#sound.has(PLAIN)) return gunzipped(this.#require(GZIPPED).file);
    return readRanges(this.#require(`${file}.jsonl`).file, range && [range]);
  }

  async *index(): AsyncGenerator<IndexEntry> {
    for await (const line of linesIn(this, "index")) {
      const [schema, packageName, name, offset, length] = JSON.parse(line);
      yield { schema, package: packageName, name, offset, length, packedOffset: 0, packedLength: 0, crc: 0 };
    }
  }

  records(entries: IndexEntry[]): Chunks {
    return readRanges(this.#require(PLAIN).file, merged(entries));
  }

  gzipOf(): undefined {}

  gzip(): Download | undefined {
    const { file, digest } = this.#sound.get(GZIPPED) ?? {};
    return file && digest
      ? { digest, bytes: file.size, read: (range) => readRanges(file, range && [range]) }
      : undefined;
  }

  image(): undefined {}

  #require(name: string): { file: Snapshot; digest: string } {
    const found = this.#sound.get(name);
    if (!found) throw new Rebuilding();
    return found;
  }
}

/** The file stays open, so that a read survives the end of the migration. */
async function* readRanges(file: Snapshot, ranges = [{ offset: 0, length: file.size }]): AsyncGenerator<Buffer> {
  const { read, close } = file.open();
  try {
    for (const { offset, length } of ranges) {
      for (let done = 0; done < length; done += READ_BYTES) {
        yield await read(Buffer.allocUnsafe(Math.min(READ_BYTES, length - done)), offset + done);
      }
    }
  } finally {
    close();
  }
}

async function* gunzipped(file: Snapshot): AsyncGenerator<Buffer> {
  // An error reaches the reader through the stream that it destroys.
  yield* pipeline(readRanges(file), createGunzip({ chunkSize: READ_BYTES }), () => {});
}

async function measureFile(path: string): Promise<{ file: Snapshot; digest: string }> {
  const file = new Snapshot(path);
  return { file, digest: (await measure(readRanges(file))).digest };
}

async function measure(content: AsyncIterable<Buffer>): Promise<{ bytes: number; digest: string }> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const part of content) {
    hash.update(part);
    bytes += part.length;
  }
  return { bytes, digest: digestOf(hash) };
}
