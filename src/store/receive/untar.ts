import { finished, type Readable } from "node:stream";
import { extract } from "tar-stream";
import { messageOf } from "../../api/failure.ts";
import { BadArchive, oversized } from "./bad-archive.ts";
import type { TarEntry } from "../format/tar.ts";

/** The files of a tar, each whole. It never destroys `archive`, whose sender awaits a reply. */
export async function* entriesOf(
  archive: Readable,
  maxBytes: number,
  maxBytesOf: (name: string) => number,
): AsyncGenerator<TarEntry> {
  const tar = extract();
  const stop = feed(archive, tar, maxBytes);
  try {
    for await (const entry of tar) {
      const { name, size } = entry.header;
      if (size > maxBytesOf(name)) throw oversized(maxBytesOf(name));
      const parts: Buffer[] = [];
      for await (const part of entry as AsyncIterable<Buffer>) parts.push(part);
      yield [name, Buffer.concat(parts)];
    }
  } catch (error) {
    if (error instanceof BadArchive) throw error;
    throw new BadArchive("malformed", `the archive is cut short or is not a tar: ${messageOf(error)}`);
  } finally {
    stop();
    tar.destroy();
  }
}

function feed(archive: Readable, tar: ReturnType<typeof extract>, maxBytes: number): () => void {
  let bytes = 0;
  const write = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes > maxBytes) tar.destroy(oversized(maxBytes));
    else if (!tar.write(chunk)) archive.pause();
  };
  tar.on("drain", () => archive.resume());
  archive.on("data", write);
  const unwatch = finished(archive, (error) => (error ? tar.destroy(error) : tar.end(undefined)));
  return () => {
    unwatch();
    archive.off("data", write);
  };
}
