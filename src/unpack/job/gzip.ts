import { promisify } from "node:util";
import { constants, crc32, deflateRaw } from "node:zlib";

const HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
const EMPTY_LAST_BLOCK = Buffer.of(3, 0);
const LEVEL = 1;
/** As many as Node's thread pool runs. */
const CHUNKS_AT_ONCE = 4;

/** Compresses several chunks at once, into one gzip member, because some clients stop after the first. */
export async function* gzipped(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield HEADER;
  const underWay: Promise<Buffer>[] = [];
  let crc = 0;
  let bytes = 0;
  for await (const chunk of chunks) {
    underWay.push(deflateBlocks(chunk));
    crc = crc32(chunk, crc);
    bytes += chunk.length;
    if (underWay.length === CHUNKS_AT_ONCE) yield* underWay.splice(0, 1);
  }
  yield* underWay;
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc, 0);
  trailer.writeUInt32LE(bytes % 2 ** 32, 4);
  yield Buffer.concat([EMPTY_LAST_BLOCK, trailer]);
}

/** Deflate blocks that end on a byte and are not marked last, so that any others may follow them. */
function deflateBlocks(bytes: Buffer): Promise<Buffer> {
  const chunkSize = Math.max(constants.Z_DEFAULT_CHUNK, bytes.length >> 1);
  return promisify(deflateRaw)(bytes, { level: LEVEL, chunkSize, finishFlush: constants.Z_SYNC_FLUSH });
}
