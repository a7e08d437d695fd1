import type { ChunkStore } from "../disk/chunk-store.ts";
import type { Place } from "../disk/pack.ts";
import { MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import { inflateBlocks, inflateBlocksSync, release } from "../format/deflate.ts";
import { type ByteRange, lengthOf } from "../format/range.ts";
import { readAhead } from "../../runtime/read-ahead.ts";

/** So many reads at once go at full speed, and hold up to a megabyte each. */
export const FAST_READS = 12;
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
  readonly #syncBuffer = Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES);
  #fastReads = 0;
  /** The further reads take their steps one at a time, since each then holds a whole chunk. */
  #lastSlowStep: Promise<unknown> = Promise.resolve();

  /** The spans as they are stored. */
  packed(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const load = (span: Span): Promise<Buffer> => blocksOf(chunks, span);
    return this.#read(chunks, spans, load, () => this.#filling(chunks, spans));
  }

  plain(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const inflate = async (span: Span): Promise<Buffer> => {
      const blocks = await blocksOf(chunks, span);
      const plain = await inflateBlocks(blocks, span.bytes);
      release(blocks);
      return span.keep ? partOf(plain, span.keep) : plain;
    };
    return this.#read(chunks, spans, inflate, async function* () {
      for await (const plain of readAhead(spans, inflate, CHUNKS_AT_ONCE)) {
        yield plain;
        release(plain);
      }
    });
  }

  packedSync(chunks: ChunkStore, spans: Span[], head: Buffer, tail: Buffer): Buffer {
    const joined = Buffer.allocUnsafe(head.length + lengthOf(spans) + tail.length);
    let end = head.copy(joined);
    for (const span of spans) end += chunks.readPartSync(span.id, span, this.#syncBuffer).copy(joined, end);
    tail.copy(joined, end);
    return joined;
  }

  plainSync(chunks: ChunkStore, spans: Span[], bytes: number): Buffer {
    const nothing = Buffer.alloc(0);
    return bytes === 0 ? nothing : inflateBlocksSync(this.packedSync(chunks, spans, nothing, nothing), bytes);
  }

  async *#read(
    chunks: ChunkStore,
    spans: Span[],
    load: (span: Span) => Promise<Buffer>,
    fast: () => AsyncGenerator<Buffer>,
  ): AsyncGenerator<Buffer> {
    const isFast = this.#fastReads < FAST_READS;
    const unpin = chunks.pin(() => spans.map(({ id }) => id));
    this.#fastReads += Number(isFast);
    try {
      yield* isFast ? fast() : this.#inSlices(spans, load);
    } finally {
      this.#fastReads -= Number(isFast);
      unpin();
    }
  }

  /** Fills one buffer again and again, with one read for the chunks that lie side by side. */
  async *#filling(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const buffer = this.#buffers.pop() ?? Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES);
    try {
      for (let index = 0, span = spans[0]; span; span = spans[index]) {
        const { places, parts } = adjacent(chunks, spans, index, span);
        await chunks.readAdjacent(places, buffer);
        let end = 0;
        for (const { offset, length } of parts) {
          if (offset !== end) buffer.copyWithin(end, offset, offset + length);
          end += length;
        }
        index += parts.length;
        yield buffer.subarray(0, end);
      }
    } finally {
      this.#buffers.push(buffer);
    }
  }

  /** Loads anew for each slice, rather than hold the rest while the reader takes its time. */
  async *#inSlices(spans: Span[], load: (span: Span) => Promise<Buffer>): AsyncGenerator<Buffer> {
    const slice = Buffer.allocUnsafe(SLOW_BYTES);
    const fill = async (span: Span, from: number): Promise<{ copied: number; length: number }> => {
      const whole = await load(span);
      const result = { copied: whole.copy(slice, 0, from), length: whole.length };
      release(whole);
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
}

/** The chunks from the span at `index` on that one read can take, and where each span lies in what it reads. */
function adjacent(
  chunks: ChunkStore,
  spans: Span[],
  index: number,
  first: Span,
): { places: [Place, ...Place[]]; parts: ByteRange[] } {
  let last = chunks.locate(first.id);
  const { pack, offset: start } = last;
  const places: [Place, ...Place[]] = [last];
  const parts: ByteRange[] = [first];
  for (let before = first, span = spans[++index]; span; before = span, span = spans[++index]) {
    const place = chunks.locate(span.id);
    if (place !== last || span.offset < before.offset + before.length) {
      const isNext = place.pack === pack && place.offset === last.offset + last.length;
      if (!isNext || place.offset + place.length - start > MAX_PACKED_CHUNK_BYTES) break;
      places.push((last = place));
    }
    parts.push({ offset: place.offset - start + span.offset, length: span.length });
  }
  return { places, parts };
}

async function blocksOf(chunks: ChunkStore, span: Span): Promise<Buffer> {
  return partOf(await chunks.read(span.id), span);
}

function partOf(whole: Buffer, { offset, length }: ByteRange): Buffer {
  return whole.subarray(offset, offset + length);
}
