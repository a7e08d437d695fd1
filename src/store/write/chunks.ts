import { crc32 } from "node:zlib";
// oxlint-disable-next-line no-restricted-imports -- this file belongs with the store's writer
import { type Chunk, chunkId, MAX_CHUNK_BYTES } from "../format/chunk.ts";
// oxlint-disable-next-line no-restricted-imports -- this file belongs with the store's writer
import { deflateBlocks, joinAndRelease } from "../format/deflate.ts";

const MEAN_LINES_CHUNK_BYTES = 32 * 1024;
const SAMPLE_BYTES = 1024;

/** Whether to cut after an item. Its content alone decides, so an edit moves no cut but those beside it. */
export function isBoundary(item: Buffer, meanBytes: number): boolean {
  return crc32(item.subarray(0, SAMPLE_BYTES)) / 2 ** 32 < item.length / meanBytes;
}

/**
 * Compresses each record by itself. So any choice of records can be sent as gzip without compressing, and the
 * compressed form of a revision depends on its records alone, not on its files or its chunks.
 */
export function packRecords(records: Buffer[]): { chunks: Chunk[]; packedLengths: number[] } {
  const chunks: Chunk[] = [];
  let blocks: Buffer[] = [];
  let bytes = 0;
  const close = (): void => {
    if (bytes > 0) chunks.push(chunkOf(joinAndRelease(blocks), bytes));
    [blocks, bytes] = [[], 0];
  };
  const packedLengths = records.map((record) => {
    let packed = 0;
    for (const piece of piecesOf(record)) {
      if (bytes + piece.length > MAX_CHUNK_BYTES) close();
      const block = deflateBlocks(piece);
      blocks.push(block);
      bytes += piece.length;
      packed += block.length;
    }
    return packed;
  });
  close();
  return { chunks, packedLengths };
}

/** For the files beside the records, which are only ever read whole. */
export async function* packLines(lines: Iterable<string> | AsyncIterable<string>): AsyncGenerator<Chunk> {
  let held: Buffer[] = [];
  let bytes = 0;
  const flush = (): Chunk[] =>
    piecesOf(Buffer.concat(held)).map((piece) => chunkOf(deflateBlocks(piece), piece.length));
  for await (const text of lines) {
    const line = Buffer.from(`${text}\n`);
    held.push(line);
    bytes += line.length;
    if (bytes < MAX_CHUNK_BYTES && !isBoundary(line, MEAN_LINES_CHUNK_BYTES)) continue;
    yield* flush();
    [held, bytes] = [[], 0];
  }
  yield* flush();
}

function piecesOf(bytes: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / MAX_CHUNK_BYTES) }, (_, index) =>
    bytes.subarray(index * MAX_CHUNK_BYTES, (index + 1) * MAX_CHUNK_BYTES),
  );
}

function chunkOf(data: Buffer, bytes: number): Chunk {
  return { id: chunkId(data), bytes, data };
}
