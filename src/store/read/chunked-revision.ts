import { GZIP_HEADER, gzipTrailer } from "../format/deflate.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { ChunkReader, Span } from "./chunk-reader.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { bytesOf, FILES, type FileName, type IndexLine, idsOf } from "../format/contents.ts";
import { type Image, imageOf, layerFrame } from "../format/image.ts";
import type { Manifest } from "../format/manifest.ts";
import type { Pack } from "../disk/pack.ts";
import type { RevisionId } from "../format/revision-id.ts";
import {
  type ByteRange,
  type Download,
  type IndexEntry,
  lengthOf,
  linesIn,
  merged,
  Rebuilding,
  type StoredRevision,
} from "./stored-revision.ts";
import type { Chunks } from "../format/tar.ts";

/** An answer up to this size is made on the serving thread, in well under a millisecond. */
const SHORT_BYTES = 128 * 1024;
const SHORT_SPANS = 8;
const GZIP_FRAME_BYTES = GZIP_HEADER.length + gzipTrailer([]).length;

/** A revision of format 2, as its Catalog's chunks were when it was opened. */
export class ChunkedRevision implements StoredRevision {
  readonly id: RevisionId;
  readonly format = 2;
  readonly bytes: number;
  readonly manifest: Manifest;
  readonly chunks: ChunkStore;
  readonly #reader: ChunkReader;
  readonly #version: number;
  readonly #packs: Pack[];
  readonly #sound: Set<FileName>;
  readonly #tags = new Map<FileName, string>();
  /** Where each chunk of the records ends, when they are laid end to end. */
  #packedEnds: number[] | undefined;

  constructor(id: RevisionId, manifest: Manifest, chunks: ChunkStore, reader: ChunkReader) {
    this.id = id;
    this.manifest = manifest;
    this.bytes = bytesOf(manifest.files.records);
    this.chunks = chunks;
    this.#reader = reader;
    this.#version = chunks.version;
    this.#packs = chunks.packsOf(idsOf(manifest.files));
    this.#sound = new Set(FILES.filter((file) => manifest.files[file].every(([chunk]) => chunks.has(chunk))));
  }

  has(file: FileName): boolean {
    return this.#sound.has(file);
  }

  isUntouched(): boolean {
    return this.#version === this.chunks.version && this.#packs.every(({ file }) => file?.isUntouched());
  }

  tagOf(file: FileName): string {
    const tag = this.#tags.get(file) ?? hashOf(this.manifest.files[file]);
    this.#tags.set(file, tag);
    return tag;
  }

  read(file: FileName, range?: ByteRange): AsyncIterable<Buffer> {
    if (!this.has(file)) throw new Rebuilding();
    let end = 0;
    const spans = this.manifest.files[file].flatMap(([id, bytes]): Span[] => {
      const keep = range && overlap(range, end, bytes);
      end += bytes;
      return range && !keep ? [] : [{ id, offset: 0, length: this.chunks.locate(id).length, bytes, keep }];
    });
    return this.#reader.plain(this.chunks, spans);
  }

  async *index(): AsyncGenerator<IndexEntry> {
    let [offset, packedOffset] = [0, 0];
    for await (const line of linesIn(this, "index")) {
      const [schema, packageName, name, length, packedLength, crc]: IndexLine = JSON.parse(line);
      yield { schema, package: packageName, name, offset, length, packedOffset, packedLength, crc };
      offset += length;
      packedOffset += packedLength;
    }
  }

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
      const trailer = gzipTrailer(entries);
      if (lengthOf(spans) > SHORT_BYTES || spans.length > SHORT_SPANS) return this.#framed(GZIP_HEADER, spans, trailer);
      return Buffer.concat([GZIP_HEADER, ...this.#reader.packedSync(this.chunks, spans), trailer]);
    };
    return { bytes: lengthOf(ranges) + GZIP_FRAME_BYTES, read };
  }

  gzip(): Download {
    const { crc, gzipDigest } = this.manifest;
    return this.#download(gzipDigest, GZIP_HEADER, gzipTrailer([{ crc, length: this.bytes }]));
  }

  image(): Image {
    const { crc, layerDigest, layerDiffId } = this.manifest;
    const { head, tail } = layerFrame(this.bytes);
    return imageOf(this.#download(layerDigest, head, tail(crc)), layerDiffId);
  }

  /** The records' chunks between a head and a tail. */
  #download(digest: string, head: Buffer, tail: Buffer): Download {
    const { packedBytes } = this.manifest;
    const bytes = head.length + packedBytes + tail.length;
    const read = (range = { offset: 0, length: bytes }): Chunks => {
      const part = (content: Buffer, start: number): Buffer => {
        const { offset = 0, length = 0 } = overlap(range, start, content.length) ?? {};
        return content.subarray(offset, offset + length);
      };
      const middle = overlap(range, head.length, packedBytes);
      return this.#framed(part(head, 0), this.#spansOf(middle ? [middle] : []), part(tail, head.length + packedBytes));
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

function packedRanges(entries: IndexEntry[]): ByteRange[] {
  return merged(entries.map(({ packedOffset, packedLength }) => ({ offset: packedOffset, length: packedLength })));
}

/** What a range takes of a part that begins at `start`, counted from there. */
function overlap(range: ByteRange, start: number, length: number): ByteRange | undefined {
  const from = Math.max(range.offset - start, 0);
  const to = Math.min(range.offset + range.length - start, length);
  return from < to ? { offset: from, length: to - from } : undefined;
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
