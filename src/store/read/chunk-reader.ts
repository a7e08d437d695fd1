import { inflateBlocks, inflateBlocksSync, release } from "../format/deflate.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import type { Snapshot } from "../disk/files.ts";
import { readAhead } from "./read-ahead.ts";
import type { ByteRange } from "./stored-revision.ts";

/** So many reads at once go at full speed, and hold up to a megabyte each. */
export const FAST_READS = 12;
const FAST_BYTES = 512 * 1024;
/** What each further read holds while its reader stalls. */
const SLOW_BYTES = 64 * 1024;
const CHUNKS_AT_ONCE = 4;

/** Whole deflate blocks of one chunk, by their place in it. */
export interface Span extends ByteRange {
  id: string;
  /** At least what they inflate to. */
  bytes: number;
  /** The part of that to keep. */
  keep?: ByteRange;
}

/** Reads chunks for all Catalogs of a store, within one budget, so that a crowd of slow readers costs little. */
export class ChunkReader {
  /** Fresh buffers would pile up between garbage collections. */
  readonly #buffers: Buffer[] = [];
  #fastReads = 0;
  /** The further reads inflate one at a time, since each then holds a whole chunk. */
  #lastSlowStep: Promise<unknown> = Promise.resolve();

  /** The spans as they are stored. */
  async *packed(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const { isFast, end } = this.#begin(chunks, spans);
    const buffer = isFast
      ? (this.#buffers.pop() ?? Buffer.allocUnsafeSlow(FAST_BYTES))
      : Buffer.allocUnsafe(SLOW_BYTES);
    try {
      for (let next = { index: 0, done: 0 }; next.index < spans.length; ) {
        const filling = reads(chunks, spans, next, buffer.length);
        const underWay = filling.reads.map(({ file, position, offset, length }) =>
          file.read(buffer.subarray(offset, offset + length), position),
        );
        // No read may still be writing into the buffer when it is lent to another reader.
        await Promise.allSettled(underWay);
        await Promise.all(underWay);
        next = filling.next;
        yield buffer.subarray(0, filling.bytes);
      }
    } finally {
      if (isFast) this.#buffers.push(buffer);
      end();
    }
  }

  async *plain(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const { isFast, end } = this.#begin(chunks, spans);
    const inflate = async ({ id, offset, length, bytes, keep }: Span): Promise<Buffer> => {
      const place = chunks.locate(id);
      const blocks = await place.file.read(Buffer.allocUnsafe(length), place.offset + offset);
      const plain = await inflateBlocks(blocks, bytes);
      release(blocks);
      return keep ? plain.subarray(keep.offset, keep.offset + keep.length) : plain;
    };
    try {
      if (isFast) {
        for await (const plain of readAhead(spans, inflate, CHUNKS_AT_ONCE)) {
          yield plain;
          release(plain);
        }
      } else yield* this.#inSlices(spans, inflate);
    } finally {
      end();
    }
  }

  packedSync(chunks: ChunkStore, spans: Span[]): Buffer[] {
    return spans.map(({ id, offset, length }) => {
      const place = chunks.locate(id);
      return place.file.readSync(Buffer.allocUnsafe(length), place.offset + offset);
    });
  }

  plainSync(chunks: ChunkStore, spans: Span[], bytes: number): Buffer {
    return bytes === 0 ? Buffer.alloc(0) : inflateBlocksSync(Buffer.concat(this.packedSync(chunks, spans)), bytes);
  }

  /** Inflates anew for each slice, rather than hold the rest while the reader takes its time. */
  async *#inSlices(spans: Span[], inflate: (span: Span) => Promise<Buffer>): AsyncGenerator<Buffer> {
    const slice = Buffer.allocUnsafe(SLOW_BYTES);
    const fill = async (span: Span, from: number): Promise<{ copied: number; length: number }> => {
      const plain = await inflate(span);
      const result = { copied: plain.copy(slice, 0, from), length: plain.length };
      release(plain);
      return result;
    };
    for (const span of spans) {
      for (let done = 0, total = 1; done < total; ) {
        const step = this.#lastSlowStep.then(fill.bind(undefined, span, done));
        this.#lastSlowStep = step.catch(() => {});
        const { copied, length } = await step;
        yield slice.subarray(0, copied);
        [done, total] = [done + copied, length];
      }
    }
  }

  #begin(chunks: ChunkStore, spans: Span[]): { isFast: boolean; end: () => void } {
    const isFast = this.#fastReads < FAST_READS;
    const unpin = chunks.pin(() => spans.map(({ id }) => id));
    this.#fastReads += Number(isFast);
    const end = (): void => {
      this.#fastReads -= Number(isFast);
      unpin();
    };
    return { isFast, end };
  }
}

type Cursor = { index: number; done: number };
type Read = ByteRange & { file: Snapshot; position: number };

/** The reads that fill one buffer. Spans that lie side by side on the disk take one. */
function reads(
  chunks: ChunkStore,
  spans: Span[],
  from: Cursor,
  room: number,
): { reads: Read[]; bytes: number; next: Cursor } {
  const list: Read[] = [];
  let { index, done } = from;
  let bytes = 0;
  for (let span = spans[index]; span && bytes < room && list.length < CHUNKS_AT_ONCE; span = spans[index]) {
    const { file, offset } = chunks.locate(span.id);
    const position = offset + span.offset + done;
    const length = Math.min(span.length - done, room - bytes);
    const last = list.at(-1);
    if (last?.file === file && last.position + last.length === position) last.length += length;
    else list.push({ file, position, offset: bytes, length });
    bytes += length;
    done += length;
    if (done === span.length) [index, done] = [index + 1, 0];
  }
  return { reads: list, bytes, next: { index, done } };
}
