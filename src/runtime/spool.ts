import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";

export interface Extent {
  offset: number;
  length: number;
}

const STREAM_BYTES = 2 ** 20;

/**
 * One scratch file that only grows. It has no name, so nothing stays behind however the process ends.
 * Its calls are synchronous: they hit the page cache, and the thread pool is kept busy with zlib.
 */
export class Spool {
  #descriptor: number | undefined;
  #length = 0;

  constructor(directory: string) {
    mkdirSync(directory, { recursive: true });
    const path = join(directory, `spool-${randomUUID()}`);
    this.#descriptor = openSync(path, "wx+", 0o600);
    unlinkSync(path);
  }

  append(bytes: Uint8Array): Extent {
    const offset = this.#length;
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(this.#open(), bytes, done, bytes.length - done, offset + done);
    }
    this.#length += bytes.length;
    return { offset, length: bytes.length };
  }

  read(extent: Extent): Buffer {
    const bytes = Buffer.allocUnsafe(extent.length);
    this.#fill(bytes, extent.offset);
    return bytes;
  }

  /** The extents end to end, in buffers of an even size. */
  *stream(extents: Iterable<Extent>): Generator<Buffer> {
    let buffer = Buffer.allocUnsafeSlow(STREAM_BYTES);
    let filled = 0;
    for (const { offset, length } of extents) {
      for (let done = 0; done < length; ) {
        const count = Math.min(length - done, STREAM_BYTES - filled);
        this.#fill(buffer.subarray(filled, filled + count), offset + done);
        done += count;
        filled += count;
        if (filled < STREAM_BYTES) continue;
        yield buffer;
        buffer = Buffer.allocUnsafeSlow(STREAM_BYTES);
        filled = 0;
      }
    }
    if (filled > 0) yield buffer.subarray(0, filled);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #fill(bytes: Buffer, offset: number): void {
    if (readSync(this.#open(), bytes, 0, bytes.length, offset) < bytes.length) {
      throw new Error("the scratch file is shorter than what was written to it");
    }
  }

  #open(): number {
    if (this.#descriptor === undefined) throw new Error("the revision was read after it was disposed of");
    return this.#descriptor;
  }
}
