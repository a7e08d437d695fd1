import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Repack } from "../store/repair/rebuild.ts";

/** Repacks in a child process. `entry` is dist/repack.js. */
export function childRepack(entry: string): Repack {
  return async (records, chunks, use) => {
    const child = spawn(process.execPath, [entry, chunks]);
    const complaint = text(child.stderr);
    const closed = once(child, "close");
    // Node discards the output of a child that ends before anything reads it.
    const delivery = child.stdout.pipe(new PassThrough());
    // A chunk may be overwritten once the next is asked for. A failure shows in the delivery, which then is not whole.
    pipeline(records, copies, child.stdin).catch(() => child.kill());
    try {
      return await use(delivery);
    } catch (error) {
      child.kill();
      const why = /^\w*(?:Error|Failure)\b.*$/m.exec(await complaint)?.[0];
      throw why ? new Error(`the records cannot be repacked: ${why}`) : error;
    } finally {
      child.stdout.destroy();
      await closed;
    }
  };
}

async function* copies(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}
