const BLOCK_BYTES = 512;

/** A chunk may be overwritten once the next is asked for. */
export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export type TarEntry = [name: string, content: Buffer];

export async function* packTar(entries: AsyncIterable<TarEntry> | Iterable<TarEntry>): AsyncGenerator<Buffer> {
  for await (const [name, content] of entries) {
    yield Buffer.concat([tarHeader(name, content.length), content, Buffer.alloc(paddingOf(content.length))]);
  }
  yield tarEnd(0);
}

/** Our own, because these bytes are part of an image's digest, which no upgrade of a library may change. */
export function tarHeader(name: string, size: number): Buffer {
  const isDirectory = name.endsWith("/");
  const header = Buffer.alloc(BLOCK_BYTES);
  header.write(name, 0);
  header.write(`${isDirectory ? "0000755" : "0000644"}\u00000000000\u00000000000`, 100);
  if (size < 8 ** 11) header.write(size.toString(8).padStart(11, "0"), 124);
  else header.fill(0x80, 124, 125).writeBigUInt64BE(BigInt(size), 128);
  header.write("00000000000", 136);
  header.write(isDirectory ? "5" : "0", 156);
  header.write("ustar\u000000", 257);
  // The checksum is taken with spaces in its own field.
  header.fill(" ", 148, 156);
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, "0")}\0`, 148);
  return header;
}

/** What follows the last file, which has this size. */
export function tarEnd(size: number): Buffer {
  return Buffer.alloc(paddingOf(size) + 2 * BLOCK_BYTES);
}

function paddingOf(size: number): number {
  return (BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES;
}
