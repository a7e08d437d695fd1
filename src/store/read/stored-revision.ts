import { linesOf } from "../../runtime/lines.ts";
import type { FileName } from "../format/contents.ts";
import type { Image } from "../format/image.ts";
import type { RevisionId } from "../format/revision-id.ts";
import type { Chunks } from "../format/tar.ts";

export interface ByteRange {
  offset: number;
  length: number;
}

/** A record's keys, and its place among the records, plain and compressed. */
export interface IndexEntry extends ByteRange {
  schema: string;
  package: string;
  name: string;
  packedOffset: number;
  packedLength: number;
  crc: number;
}

/** Bytes that are ready to send. */
export interface Download {
  digest: string;
  bytes: number;
  read(range?: ByteRange): Chunks;
}

/** A revision's records are sound, but what was asked for has yet to be made from them again. */
export class Rebuilding extends Error {}

/** A verified revision. A chunk that it gives is valid only until the next is asked for. */
export interface StoredRevision {
  readonly id: RevisionId;
  readonly format: 1 | 2;
  /** Of the records. */
  readonly bytes: number;
  /** Whether the file is here and sound. The records always are. */
  has(file: FileName): boolean;
  /** Whether nothing has touched its files since they were verified. */
  isUntouched(): boolean;
  /** Changes with the file's content. */
  tagOf(file: FileName): string;
  read(file: FileName, range?: ByteRange): AsyncIterable<Buffer>;
  index(): AsyncIterable<IndexEntry>;
  /** A Buffer is a short answer, whole. */
  records(entries: IndexEntry[]): Chunks | Buffer;
  /** The same as gzip, where that needs no compressing. */
  gzipOf(entries: IndexEntry[]): { bytes: number; read(): Chunks | Buffer } | undefined;
  /** All records as gzip, where that needs no compressing. */
  gzip(): Download | undefined;
  image(): Image | undefined;
}

export function linesIn(revision: StoredRevision, file: FileName): AsyncGenerator<string> {
  return linesOf(revision.read(file));
}

export function lengthOf(ranges: { length: number }[]): number {
  return ranges.reduce((sum, { length }) => sum + length, 0);
}

/** Joins the ranges that touch. */
export function merged(ranges: ByteRange[]): ByteRange[] {
  const joined: ByteRange[] = [];
  for (const { offset, length } of ranges) {
    const last = joined.at(-1);
    if (last && last.offset + last.length === offset) last.length += length;
    else joined.push({ offset, length });
  }
  return joined;
}
