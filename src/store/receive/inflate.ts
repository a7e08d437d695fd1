import { setImmediate } from "node:timers/promises";
import { inflateRawSync } from "node:zlib";
import { codeOf, messageOf } from "../../api/failure.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { readStretch, type Span, stretchesOf } from "../disk/stretch.ts";
import { MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import type { ChunkRef } from "../format/contents.ts";
import { inflateOptions, LAST_BLOCK, release } from "../format/deflate.ts";
import { BadArchive } from "./bad-archive.ts";

const LAST_BLOCK_AND_MORE = Buffer.concat([LAST_BLOCK, Buffer.alloc(1)]);
const INPUT = Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES + LAST_BLOCK_AND_MORE.length);

/**
 * Rejects with BadArchive at a chunk that readers could not use. Each is valid until the next is asked for.
 * A chunk takes this thread a millisecond at most, and handing it to the thread pool would cost half as much again.
 */
export async function* inflated(
  refs: ChunkRef[],
  chunks: ChunkStore,
): AsyncGenerator<{ id: string; data: Buffer; plain: Buffer }> {
  for await (const { spans, joined } of stored(refs, chunks)) {
    let end = 0;
    for (const { id, length, bytes } of spans) {
      const data = joined.subarray(end, (end += length));
      const plain = inflateExactly(data, bytes);
      yield { id, data, plain };
      release(plain);
      await setImmediate();
    }
  }
}

/** Reads chunks only to learn that they are still sound. */
export async function reread(refs: ChunkRef[], chunks: ChunkStore): Promise<void> {
  for await (const _ of stored(refs, chunks));
}

async function* stored(refs: ChunkRef[], chunks: ChunkStore): AsyncGenerator<{ spans: Span[]; joined: Buffer }> {
  const whole = refs.map(([id, bytes]) => ({ id, bytes, offset: 0, length: chunks.locate(id).length }));
  for (const stretch of stretchesOf(chunks, whole)) {
    const joined = await readStretch(chunks, stretch);
    yield { spans: stretch.spans, joined };
    release(joined);
  }
}

export function inflateExactly(blocks: Buffer, bytes: number): Buffer {
  const plain = inflateJoinable(blocks, bytes);
  if (plain.length === bytes) return plain;
  throw new BadArchive("mismatch", "a chunk does not have the size that the manifest gives");
}

/** Readers get chunks joined to others, so these blocks must end just where a last block would begin. */
export function inflateJoinable(blocks: Buffer, maxBytes: number): Buffer {
  const input = INPUT.subarray(0, blocks.copy(INPUT) + LAST_BLOCK_AND_MORE.copy(INPUT, blocks.length));
  let answer: unknown;
  try {
    answer = inflateRawSync(input, { ...inflateOptions(maxBytes), info: true });
  } catch (error) {
    if (!/^Z_|^ERR_BUFFER_TOO_LARGE/.test(codeOf(error) ?? "")) throw error;
    throw new BadArchive("malformed", `a chunk does not inflate to its size: ${messageOf(error)}`);
  }
  const { buffer, engine } = answer as { buffer: Buffer; engine: { bytesWritten: number } };
  if (engine.bytesWritten === blocks.length + LAST_BLOCK.length) return buffer;
  throw new BadArchive("malformed", "a chunk cannot be joined to others");
}
