// Tells whether a chunk is still what it was when its hash was verified. The checks live only in memory.
import { createCipheriv } from "node:crypto";
import { crc32 } from "node:zlib";
import type { ByteRange } from "../format/range.ts";

const [KEY, NONCE] = [Buffer.alloc(16), Buffer.alloc(12)];
const PAGE_BYTES = 16 * 1024;

export interface Checks {
  whole: number;
  /** So that a short answer reads little more than it sends. */
  pages: number[];
}

export function checksOf(chunk: Buffer): Checks {
  return { whole: macOf(chunk), pages: crcsOf(chunk) };
}

export function isSameChunk({ whole }: Checks, chunk: Buffer): boolean {
  return macOf(chunk) === whole;
}

/** The whole pages that hold a part of a chunk. */
export function pagesOver({ offset, length }: ByteRange, chunkBytes: number): ByteRange {
  const start = offset - (offset % PAGE_BYTES);
  const end = Math.min(chunkBytes, Math.ceil((offset + length) / PAGE_BYTES) * PAGE_BYTES);
  return { offset: start, length: end - start };
}

export function areSamePages({ pages }: Checks, data: Buffer, offset: number): boolean {
  return crcsOf(data).every((crc, index) => crc === pages[offset / PAGE_BYTES + index]);
}

/** On a whole chunk, GMAC is three times as fast as CRC-32. It guards against accidents alone, so the key is no secret. */
function macOf(chunk: Buffer): number {
  const cipher = createCipheriv("aes-128-gcm", KEY, NONCE).setAAD(chunk);
  cipher.final();
  return cipher.getAuthTag().readUIntLE(0, 6);
}

function crcsOf(data: Buffer): number[] {
  const length = Math.ceil(data.length / PAGE_BYTES);
  // As signed integers, V8 holds them without a box each.
  return Array.from({ length }, (_, page) => crc32(data.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES)) | 0);
}
