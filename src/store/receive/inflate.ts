import { promisify } from "node:util";
import { inflateRaw } from "node:zlib";
import { codeOf, messageOf } from "../../api/failure.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import type { ChunkRef } from "../format/contents.ts";
import { inflateOptions, LAST_BLOCK, release } from "../format/deflate.ts";
import { readAhead } from "../../runtime/read-ahead.ts";
import { BadArchive } from "./bad-archive.ts";

const CHUNKS_AT_ONCE = 6;
const LAST_BLOCK_AND_MORE = Buffer.concat([LAST_BLOCK, Buffer.alloc(1)]);

/** Rejects with BadArchive at a chunk that readers could not use. Each is valid until the next is asked for. */
export async function* inflated(refs: ChunkRef[], chunks: ChunkStore): AsyncGenerator<{ data: Buffer; plain: Buffer }> {
  const load = async ([id, bytes]: ChunkRef): Promise<{ data: Buffer; plain: Buffer }> => {
    const data = await chunks.read(id);
    const plain = await inflateJoinable(data, bytes);
    if (plain.length === bytes) return { data, plain };
    throw new BadArchive("mismatch", "a chunk does not have the size that the manifest gives");
  };
  for await (const chunk of readAhead(refs, load, CHUNKS_AT_ONCE)) {
    yield chunk;
    release(chunk.plain);
    release(chunk.data);
  }
}

/** Readers get chunks joined to others, so these blocks must end just where a last block would begin. */
export async function inflateJoinable(blocks: Buffer, maxBytes: number): Promise<Buffer> {
  const input = Buffer.concat([blocks, LAST_BLOCK_AND_MORE]);
  const answer: unknown = await promisify(inflateRaw)(input, { ...inflateOptions(maxBytes), info: true }).catch(
    (error: unknown) => {
      if (!/^Z_|^ERR_BUFFER_TOO_LARGE/.test(codeOf(error) ?? "")) throw error;
      throw new BadArchive("malformed", `a chunk does not inflate to its size: ${messageOf(error)}`);
    },
  );
  const { buffer, engine } = answer as { buffer: Buffer; engine: { bytesWritten: number } };
  release(input);
  if (engine.bytesWritten === blocks.length + LAST_BLOCK.length) return buffer;
  throw new BadArchive("malformed", "a chunk cannot be joined to others");
}
