import { createHash } from "node:crypto";

/** Uncompressed. It bounds what a reader holds in memory. */
export const MAX_CHUNK_BYTES = 256 * 1024;

/** A part of one of a revision's files, compressed. */
export interface Chunk {
  id: string;
  /** Its size once inflated. */
  bytes: number;
  data: Buffer;
}

export function chunkId(data: Uint8Array): string {
  return createHash("sha256").update(data).digest("hex").slice(0, 32);
}
