// Tells whether a chunk is still what it was when its hash was verified. The checks live only in memory.
import { createCipheriv } from "node:crypto";
import { crc32 } from "node:zlib";
import type { ByteRange } from "../format/range.ts";

const [KEY, NONCE] = [Buffer.alloc(16), Buffer.alloc(12)];
const PAGE_BYTES = 8 * 1024;
/** A cipher takes longer to set up than the CRCs of less. */
const MIN_MAC_BYTES = 48 * 1024;
const MAX_MACS = 256;

/** A CRC-32 for each page of a chunk, so that a short answer reads little more than it sends. */
export type Checks = number[];

export function checksOf(data: Buffer): Checks {
  const checks: Checks = [];
  // As signed integers, V8 holds them without a box each.
  for (let at = 0; at < data.length; at += PAGE_BYTES) checks.push(crc32(data.subarray(at, at + PAGE_BYTES)) | 0);
  return checks;
}

/** The whole pages that hold a part of a chunk. */
export function pagesOver({ offset, length }: ByteRange, chunkBytes: number): ByteRange {
  const start = offset - (offset % PAGE_BYTES);
  const end = Math.min(chunkBytes, Math.ceil((offset + length) / PAGE_BYTES) * PAGE_BYTES);
  return { offset: start, length: end - start };
}

export function areSamePages(checks: Checks, data: Buffer, offset: number): boolean {
  return checksOf(data).every((crc, index) => crc === checks[offset / PAGE_BYTES + index]);
}

/** Remembers the GMAC of each long read of one pack, since readers repeat them and it is five times as fast as CRC-32. */
export class SoundReads {
  readonly #macs = new Map<string, number>();

  /** Calls `requireSound` unless the bytes are those of an earlier read. */
  check(offset: number, data: Buffer, requireSound: () => void): void {
    if (data.length < MIN_MAC_BYTES) return requireSound();
    const [key, mac] = [`${offset}+${data.length}`, macOf(data)];
    if (this.#macs.get(key) === mac) return;
    requireSound();
    if (this.#macs.size === MAX_MACS) this.#macs.clear();
    this.#macs.set(key, mac);
  }
}

/** It guards against accidents alone, so the key is no secret. */
function macOf(data: Buffer): number {
  const cipher = createCipheriv("aes-128-gcm", KEY, NONCE).setAAD(data);
  cipher.final();
  return cipher.getAuthTag().readUIntLE(0, 6);
}
