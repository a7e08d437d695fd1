import { hashOf } from "../../runtime/hash.ts";
import { linesOf } from "../../runtime/lines.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { Damage } from "../disk/files.ts";
import type { Pack } from "../disk/pack.ts";
import type { Span } from "../disk/stretch.ts";
import { bytesOf, FILES, type FileName, type IndexLine, idsOf } from "../format/contents.ts";
import { type Checksum, crcOfBoth, GZIP_HEADER, gzipTrailer } from "../format/deflate.ts";
import { type Image, imageOf, layerFrame } from "../format/image.ts";
import { isOutdated, type Manifest } from "../format/manifest.ts";
import { type ByteRange, type Download, lengthOf, merged, overlap, sliceOf } from "../format/range.ts";
import type { RevisionId } from "../format/revision-id.ts";
import type { Chunks } from "../format/tar.ts";
import type { ChunkReader, KeptSpan } from "./chunk-reader.ts";

/** An answer up to this size is made on the serving thread, in well under a millisecond. */
const SHORT_BYTES = 128 * 1024;
const SHORT_SPANS = 8;
const GZIP_FRAME_BYTES = GZIP_HEADER.length + gzipTrailer([]).length;

/** A record's keys, and its place among the records, plain and compressed. */
export interface IndexEntry extends ByteRange {
  schema: string;
  package: string;
  name: string;
  packedOffset: number;
  packedLength: number;
  /** Of all the records before it, and of those with it. */
  crcBefore: number;
  crcAfter: number;
}

/** Where a revision's chunks were at one version of the chunk store. */
interface Located {
  version: number;
  packs: Pack[];
  sound: Set<FileName>;
}

/** A revision's records are sound, but what was asked for has yet to be made from them again. */
export class Rebuilding extends Error {
  readonly id: RevisionId;

  constructor(id: RevisionId) {
    super(`revision ${id.digest} is being rebuilt from its records`);
    this.id = id;
  }
}

/** Reads one revision. A buffer that it gives is valid only until the next is asked for. */
export class StoredRevision {
  readonly id: RevisionId;
  /** Of the records. */
  readonly bytes: number;
  readonly manifest: Manifest;
  readonly chunks: ChunkStore;
  readonly #reader: ChunkReader;
  readonly #tags = new Map<FileName, string>();
  #located: Located | undefined;
  /** Where each chunk of the records ends, when they are laid end to end. */
  #packedEnds: number[] | undefined;
  #image: Image | undefined;

  constructor(id: RevisionId, manifest: Manifest, chunks: ChunkStore, reader: ChunkReader) {
    this.id = id;
    this.manifest = manifest;
    this.bytes = bytesOf(manifest.files.records);
    this.chunks = chunks;
    this.#reader = reader;
  }

  /** Whether all its chunks are here, and it is of today's version. */
  has(file: FileName): boolean {
    return this.#locate().sound.has(file) && !isOutdated(this.manifest, file);
  }

  get isWhole(): boolean {
    return FILES.every((file) => this.has(file));
  }

  /** Whether its packs were verified after `time`, and nothing has touched them since. */
  isVerifiedSince(time: number): boolean {
    return this.#locate().packs.every((pack) => pack.isVerifiedSince(time));
  }

  /** Changes with the file's content. */
  tagOf(file: FileName): string {
    const tag = this.#tags.get(file) ?? hashOf(this.manifest.files[file]);
    this.#tags.set(file, tag);
    return tag;
  }

  read(file: FileName, range?: ByteRange): AsyncIterable<Buffer> {
    if (!this.has(file)) throw file === "records" ? new Damage("the records lack a chunk") : new Rebuilding(this.id);
    let end = 0;
    const spans = this.manifest.files[file].flatMap(([id, bytes]): KeptSpan[] => {
      const keep = range && overlap(range, end, bytes);
      end += bytes;
      return range && !keep ? [] : [{ id, offset: 0, length: this.chunks.locate(id).length, bytes, keep }];
    });
    return this.#reader.plain(this.chunks, spans);
  }

  async *index(): AsyncGenerator<IndexEntry> {
    let [offset, packedOffset, crcBefore] = [0, 0, 0];
    for await (const line of linesIn(this, "index")) {
      const [schema, packageName, name, length, packedLength, crc]: IndexLine = JSON.parse(line);
      const crcAfter = crcOfBoth(crcBefore, { crc, length });
      yield { schema, package: packageName, name, offset, length, packedOffset, packedLength, crcBefore, crcAfter };
      crcBefore = crcAfter;
      offset += length;
      packedOffset += packedLength;
    }
  }

  /** A Buffer is a short answer, whole. */
  records(entries: IndexEntry[]): Chunks | Buffer {
    const spans = this.#spansOf(packedRanges(entries));
    const bytes = lengthOf(entries);
    const isShort = bytes <= SHORT_BYTES && spans.length <= SHORT_SPANS;
    return isShort ? this.#reader.plainSync(this.chunks, spans, bytes) : this.#reader.plain(this.chunks, spans);
  }

  gzipOf(entries: IndexEntry[]): { bytes: number; read(): Chunks | Buffer } {
    const ranges = packedRanges(entries);
    const read = (): Chunks | Buffer => {
      const spans = this.#spansOf(ranges);
      const trailer = gzipTrailer(checksumsOf(entries));
      if (lengthOf(spans) > SHORT_BYTES || spans.length > SHORT_SPANS) return this.#framed(GZIP_HEADER, spans, trailer);
      return this.#reader.packedSync(this.chunks, spans, GZIP_HEADER, trailer);
    };
    return { bytes: lengthOf(ranges) + GZIP_FRAME_BYTES, read };
  }

  gzip(): Download {
    const { crc, gzipDigest } = this.manifest;
    return this.#download(gzipDigest, GZIP_HEADER, gzipTrailer([{ crc, length: this.bytes }]));
  }

  /** Undefined until its layer has been measured. */
  image(): Image | undefined {
    const { crc, layerDigest, layerDiffId } = this.manifest;
    if (this.#image || !layerDigest || !layerDiffId) return this.#image;
    const { head, tail } = layerFrame(this.bytes);
    return (this.#image = imageOf(this.#download(layerDigest, head, tail(crc)), layerDiffId));
  }

  /** The records' chunks between a head and a tail. */
  #download(digest: string, head: Buffer, tail: Buffer): Download {
    const { packedBytes } = this.manifest;
    const bytes = head.length + packedBytes + tail.length;
    const read = (range = { offset: 0, length: bytes }): Chunks => {
      const middle = overlap(range, head.length, packedBytes);
      const spans = this.#spansOf(middle ? [middle] : []);
      return this.#framed(sliceOf(range, 0, head), spans, sliceOf(range, head.length + packedBytes, tail));
    };
    return { digest, bytes, read };
  }

  async *#framed(head: Buffer, spans: Span[], tail: Buffer): AsyncGenerator<Buffer> {
    // The chunks must stay while the head is being sent, too.
    const unpin = this.chunks.pin(() => spans.map(({ id }) => id));
    try {
      yield head;
      yield* this.#reader.packed(this.chunks, spans);
      yield tail;
    } finally {
      unpin();
    }
  }

  #locate(): Located {
    const { chunks, manifest } = this;
    if (this.#located?.version === chunks.version) return this.#located;
    const sound = new Set(FILES.filter((file) => manifest.files[file].every(([id]) => chunks.has(id))));
    // What it lacks may be in any pack.
    const packs = sound.size < FILES.length ? [...chunks.packs] : chunks.packsOf(idsOf(manifest.files));
    return (this.#located = { version: chunks.version, packs, sound });
  }

  /** For ranges of the records' chunks laid end to end. */
  #spansOf(ranges: ByteRange[]): Span[] {
    const { records } = this.manifest.files;
    let sum = 0;
    const ends = (this.#packedEnds ??= records.map(([id]) => (sum += this.chunks.locate(id).length)));
    return ranges.flatMap((range) => {
      const spans: Span[] = [];
      for (let index = firstAbove(ends, range.offset), ref = records[index]; ref; ref = records[++index]) {
        const start = ends[index - 1] ?? 0;
        const part = overlap(range, start, (ends[index] ?? 0) - start);
        if (!part) break;
        spans.push({ id: ref[0], bytes: ref[1], ...part });
      }
      return spans;
    });
  }
}

export function linesIn(revision: StoredRevision, file: FileName): AsyncGenerator<string> {
  return linesOf(revision.read(file));
}

function packedRanges(entries: IndexEntry[]): ByteRange[] {
  return merged(entries.map(({ packedOffset, packedLength }) => ({ offset: packedOffset, length: packedLength })));
}

/** One for each row of neighbours, since joining them is what takes time. */
function* checksumsOf(entries: IndexEntry[]): Generator<Checksum> {
  let first: IndexEntry | undefined;
  for (const [index, entry] of entries.entries()) {
    first ??= entry;
    const end = entry.offset + entry.length;
    if (entries[index + 1]?.offset === end) continue;
    const length = end - first.offset;
    // What came before is in `crcAfter` already, and adding it a second time takes it out.
    yield { crc: crcOfBoth(first.crcBefore, { crc: entry.crcAfter, length }), length };
    first = undefined;
  }
}

function firstAbove(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
