// Deflate blocks that end on a byte, are not marked last and refer to nothing before them. Any such blocks, end to
// end, make one gzip member, which matters because some clients stop after the first.
import { promisify } from "node:util";
import { constants, crc32, deflateRaw, deflateRawSync, type ZlibOptions, inflateRaw, inflateRawSync } from "node:zlib";

export const GZIP_HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
export const LAST_BLOCK = Buffer.of(3, 0);

/** zlib takes longer to set up than so few bytes are worth. */
const MAX_STORED_BYTES = 160;
/** Less is inflated sooner than the thread pool answers. */
const MIN_POOLED_BYTES = 32 * 1024;
/** The same for deflating, which is slower. */
const MIN_POOLED_DEFLATE_BYTES = 8 * 1024;
const POLYNOMIAL = 0xedb88320;
const STORED_HEADER_BYTES = 5;
/** The length and its complement, of the empty stored block with which zlib flushes. */
const FLUSH_MARK = Buffer.of(0, 0, 0xff, 0xff);

const [deflateInPool, inflateInPool] = [promisify(deflateRaw), promisify(inflateRaw)];

/** The CRC-32 and the length of some bytes. */
export interface Checksum {
  crc: number;
  length: number;
}

export function deflateBlocks(bytes: Uint8Array): Buffer {
  if (bytes.length <= MAX_STORED_BYTES) return storedBlock(bytes);
  return deflateRawSync(bytes, deflateOptions(bytes));
}

/** The same bytes, made on another thread where that is worth it. */
export async function deflateBlocksInPool(bytes: Uint8Array): Promise<Buffer> {
  if (bytes.length < MIN_POOLED_DEFLATE_BYTES) return deflateBlocks(bytes);
  return deflateInPool(bytes, deflateOptions(bytes));
}

function deflateOptions({ length }: Uint8Array): ZlibOptions {
  const chunkSize = Math.max(constants.Z_MIN_CHUNK, length >> 1);
  return { level: constants.Z_BEST_SPEED, chunkSize, finishFlush: constants.Z_SYNC_FLUSH };
}

/** At most 65,535 bytes as they are, which no version of zlib can change. */
export function storedBlock(bytes: Uint8Array): Buffer {
  const header = Buffer.alloc(STORED_HEADER_BYTES);
  header.writeUInt16LE(bytes.length, 1);
  header.writeUInt16LE(bytes.length ^ 0xffff, 3);
  return Buffer.concat([header, bytes]);
}

/** The next place after `from` at which a record's blocks may end. Compressed bytes can look like one by chance. */
export function nextBlockEnd(blocks: Buffer, from: number): number | undefined {
  const hasHeader = blocks[from] === 0 && from + STORED_HEADER_BYTES <= blocks.length;
  if (hasHeader && (blocks.readUInt16LE(from + 1) ^ blocks.readUInt16LE(from + 3)) === 0xffff) {
    const end = from + STORED_HEADER_BYTES + blocks.readUInt16LE(from + 1);
    return end <= blocks.length ? end : undefined;
  }
  const mark = blocks.indexOf(FLUSH_MARK, from);
  return mark < 0 ? undefined : mark + FLUSH_MARK.length;
}

export function inflateBlocksSync(blocks: Uint8Array, maxBytes: number): Buffer {
  return inflateRawSync(blocks, inflateOptions(maxBytes));
}

export async function inflateBlocks(blocks: Uint8Array, maxBytes: number): Promise<Buffer> {
  if (maxBytes < MIN_POOLED_BYTES) return inflateBlocksSync(blocks, maxBytes);
  return inflateInPool(blocks, inflateOptions(maxBytes));
}

/** One buffer takes the whole output. */
export function inflateOptions(maxBytes: number): { chunkSize: number; maxOutputLength: number; finishFlush: number } {
  return {
    chunkSize: maxBytes + constants.Z_MIN_CHUNK,
    maxOutputLength: maxBytes,
    finishFlush: constants.Z_SYNC_FLUSH,
  };
}

/**
 * Frees the memory behind zlib's output. Left to the garbage collector, every few megabytes cost the serving process
 * a full collection on Node 24. Node 20 has neither that fault nor `transfer`.
 */
export function release({ buffer }: Uint8Array): void {
  const memory: ArrayBufferLike & { transfer?(length: number): unknown } = buffer;
  // A small one may lie in Node's shared pool.
  if (memory.byteLength > Buffer.poolSize) memory.transfer?.(0);
}

/** Like `Buffer.concat`, for parts that nothing else uses. */
export function joinAndRelease(parts: Buffer[]): Buffer {
  const joined = Buffer.concat(parts);
  for (const part of parts) release(part);
  return joined;
}

export function checksumOf(bytes: Uint8Array): Checksum {
  return { crc: crc32(bytes), length: bytes.length };
}

/** What ends the member whose blocks hold these parts. */
export function gzipTrailer(parts: Iterable<Checksum>): Buffer {
  const { crc, length } = joinChecksums(parts);
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc, 0);
  trailer.writeUInt32LE(length % 2 ** 32, 4);
  return Buffer.concat([LAST_BLOCK, trailer]);
}

export function joinChecksums(parts: Iterable<Checksum>): Checksum {
  let [crc, length] = [0, 0];
  for (const part of parts) {
    crc = crcOfBoth(crc, part);
    length += part.length;
  }
  return { crc: crc >>> 0, length };
}

/** Appending n bytes multiplies a CRC by x to the power 8n. Node does not expose zlib's own crc32_combine. */
export function crcOfBoth(first: number, second: Checksum): number {
  let crc = first;
  for (let rest = second.length, bit = 0; rest > 0 && crc !== 0; rest = Math.floor(rest / 2), bit++) {
    if (rest % 2 === 1) crc = multiply(crc, POWERS[bit] ?? 0);
  }
  return crc ^ second.crc;
}

/** Polynomials modulo CRC-32's, in its bit order: the highest bit is the constant term. */
function multiply(a: number, b: number): number {
  let product = 0;
  for (let left = a | 0, right = b | 0; left !== 0; left <<= 1) {
    product ^= right & (left >> 31);
    right = (right >>> 1) ^ (POLYNOMIAL & -(right & 1));
  }
  return product;
}

/** x to the power 8, 16, 32 and so on. */
const POWERS = [1 << 23];
for (let power = 1 << 23; POWERS.length < 53; ) POWERS.push((power = multiply(power, power)));
