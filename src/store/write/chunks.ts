import { isBoundary } from "../../runtime/boundary.ts";
import { type Chunk, chunkId, MAX_CHUNK_BYTES } from "../format/chunk.ts";
import { deflateBlocksInPool, joinAndRelease } from "../format/deflate.ts";

const MEAN_LINES_CHUNK_BYTES = 32 * 1024;
const LINES_CHUNKS_AT_ONCE = 8;

/**
 * Compresses each record by itself. So any choice of records can be sent as gzip without compressing, and the
 * compressed form of a revision depends on its records alone, not on its files or its chunks.
 */
export async function packRecords(records: Uint8Array[]): Promise<{ chunks: Chunk[]; packedLengths: number[] }> {
  const compress = async (part: Uint8Array): Promise<[length: number, block: Buffer]> => [
    part.length,
    await deflateBlocksInPool(part),
  ];
  const compressed = await Promise.all(records.map((record) => Promise.all(partsOf(record).map(compress))));
  const packedLengths = compressed.map((parts) => parts.reduce((sum, [, block]) => sum + block.length, 0));
  const chunks: Chunk[] = [];
  let blocks: Buffer[] = [];
  let bytes = 0;
  const close = (): void => {
    if (bytes > 0) chunks.push(chunkOf(joinAndRelease(blocks), bytes));
    [blocks, bytes] = [[], 0];
  };
  for (const [length, block] of compressed.flat()) {
    if (bytes + length > MAX_CHUNK_BYTES) close();
    blocks.push(block);
    bytes += length;
  }
  close();
  return { chunks, packedLengths };
}

/** For the files beside the records, which are only ever read whole. */
export async function* packLines(lines: Iterable<string> | AsyncIterable<string>): AsyncGenerator<Chunk> {
  let held: Buffer[] = [];
  let bytes = 0;
  const underWay: Promise<Chunk>[] = [];
  const pack = async (part: Uint8Array): Promise<Chunk> => chunkOf(await deflateBlocksInPool(part), part.length);
  const flush = (): void => void underWay.push(...partsOf(Buffer.concat(held)).map(pack));
  for await (const text of lines) {
    const line = Buffer.from(`${text}\n`);
    held.push(line);
    bytes += line.length;
    if (bytes < MAX_CHUNK_BYTES && !isBoundary(line, MEAN_LINES_CHUNK_BYTES)) continue;
    flush();
    [held, bytes] = [[], 0];
    yield* underWay.splice(0, underWay.length - LINES_CHUNKS_AT_ONCE);
  }
  flush();
  yield* underWay;
}

function partsOf(bytes: Uint8Array): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / MAX_CHUNK_BYTES) }, (_, index) =>
    bytes.subarray(index * MAX_CHUNK_BYTES, (index + 1) * MAX_CHUNK_BYTES),
  );
}

function chunkOf(data: Buffer, bytes: number): Chunk {
  return { id: chunkId(data), bytes, data };
}
