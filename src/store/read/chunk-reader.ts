import type { ChunkStore } from "../disk/chunk-store.ts";
import { readStretch, type Span, type Stretch, stretchesOf } from "../disk/stretch.ts";
import { MAX_CHUNK_BYTES, MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import { inflateBlocks, inflateBlocksSync, release } from "../format/deflate.ts";
import { type ByteRange, lengthOf } from "../format/range.ts";
import { readAhead } from "../../runtime/read-ahead.ts";
import { Turns } from "../../runtime/turns.ts";

/** So many reads at once go at full speed, and hold up to a megabyte each. */
export const FAST_READS = 12;
/** What each further read holds while its reader stalls. */
const SLOW_BYTES = 64 * 1024;
const INFLATED_AT_ONCE = 3;

export interface KeptSpan extends Span {
  /** What to keep once it is inflated. Only the first and the last span may lose bytes, at their outer ends. */
  keep?: ByteRange;
}

type Load = (stretch: Stretch<KeptSpan>) => Promise<Buffer>;

/** Reads chunks for all Catalogs of a store, within one budget, so that a crowd of slow readers costs little. */
export class ChunkReader {
  /** Fresh buffers would pile up between garbage collections. */
  readonly #buffers: Buffer[] = [];
  readonly #syncBuffer = Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES);
  #fastReads = 0;
  /** The further reads take their steps one at a time, since each then holds a whole chunk. */
  readonly #slowSteps = new Turns();

  /** The spans as they are stored. */
  packed(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const load: Load = (stretch) => readStretch(chunks, stretch);
    return this.#read(chunks, spans, load, () => this.#filling(chunks, spans));
  }

  plain(chunks: ChunkStore, spans: KeptSpan[]): AsyncGenerator<Buffer> {
    const inflate: Load = async (stretch) => {
      const blocks = await readStretch(chunks, stretch);
      const plain = await inflateBlocks(
        blocks,
        stretch.spans.reduce((sum, { bytes }) => sum + bytes, 0),
      );
      release(blocks);
      const kept = stretch.spans.flatMap(({ keep }) => keep ?? []);
      return kept[0] ? plain.subarray(kept[0].offset).subarray(0, lengthOf(kept)) : plain;
    };
    return this.#read(chunks, spans, inflate, async function* () {
      for await (const plain of readAhead(stretchesOf(chunks, spans, MAX_CHUNK_BYTES), inflate, INFLATED_AT_ONCE)) {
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
    if (bytes === 0) return nothing;
    const blocks = this.packedSync(chunks, spans, nothing, nothing);
    const plain = inflateBlocksSync(blocks, bytes);
    release(blocks);
    return plain;
  }

  async *#read(
    chunks: ChunkStore,
    spans: Span[],
    load: Load,
    fast: () => AsyncGenerator<Buffer>,
  ): AsyncGenerator<Buffer> {
    const isFast = this.#fastReads < FAST_READS;
    const unpin = chunks.pin(() => spans.map(({ id }) => id));
    this.#fastReads += Number(isFast);
    try {
      yield* isFast ? fast() : this.#inSlices(chunks, spans, load);
    } finally {
      this.#fastReads -= Number(isFast);
      unpin();
    }
  }

  /** Fills one buffer again and again. */
  async *#filling(chunks: ChunkStore, spans: Span[]): AsyncGenerator<Buffer> {
    const buffer = this.#buffers.pop() ?? Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES);
    try {
      for (const stretch of stretchesOf(chunks, spans)) yield await readStretch(chunks, stretch, buffer);
    } finally {
      this.#buffers.push(buffer);
    }
  }

  /** Loads anew for each slice, rather than hold the rest while the reader takes its time. */
  async *#inSlices(chunks: ChunkStore, spans: Span[], load: Load): AsyncGenerator<Buffer> {
    const slice = Buffer.allocUnsafe(SLOW_BYTES);
    const fill = async (span: Span, from: number): Promise<{ copied: number; length: number }> => {
      const whole = await load({ spans: [span], places: [chunks.locate(span.id)], parts: [span] });
      const result = { copied: whole.copy(slice, 0, from), length: whole.length };
      release(whole);
      return result;
    };
    for (const span of spans) {
      for (let done = 0, total = 1; done < total; ) {
        const { copied, length } = await this.#slowSteps.take(fill.bind(undefined, span, done));
        yield slice.subarray(0, copied);
        [done, total] = [done + copied, length];
      }
    }
  }
}
