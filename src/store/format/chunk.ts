import { createHash, type Hash } from "node:crypto";

/** Uncompressed. It bounds what a reader holds in memory. */
export const MAX_CHUNK_BYTES = 256 * 1024;
/** Tiny records grow when each is compressed by itself. */
export const MAX_PACKED_CHUNK_BYTES = 3 * MAX_CHUNK_BYTES;

/** A part of one of a revision's files, compressed. */
export interface Chunk {
  id: string;
  /** Its size once inflated. */
  bytes: number;
  data: Buffer;
}

export function chunkId(data: Uint8Array): string {
  return chunkIdOf(createHash("sha256").update(data));
}

export function chunkIdOf(hash: Hash): string {
  return hash.digest("hex").slice(0, 32);
}
