import type { Chunks } from "./tar.ts";

export interface ByteRange {
  offset: number;
  length: number;
}

/** Bytes that are ready to send. */
export interface Download {
  digest: string;
  bytes: number;
  read(range?: ByteRange): Chunks;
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

/** What a range takes of a part that begins at `start`, counted from there. */
export function overlap(range: ByteRange, start: number, length: number): ByteRange | undefined {
  const from = Math.max(range.offset - start, 0);
  const to = Math.min(range.offset + range.length - start, length);
  return from < to ? { offset: from, length: to - from } : undefined;
}

/** The same, of bytes at hand. */
export function sliceOf(range: ByteRange, start: number, part: Buffer): Buffer {
  const { offset = 0, length = 0 } = overlap(range, start, part.length) ?? {};
  return part.subarray(offset, offset + length);
}
