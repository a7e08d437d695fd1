import { MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import type { ByteRange } from "../format/range.ts";
import type { ChunkStore } from "./chunk-store.ts";
import type { Place } from "./pack.ts";

/** Whole deflate blocks of one chunk, by their place in it. */
export interface Span extends ByteRange {
  id: string;
  /** At least what they inflate to. */
  bytes: number;
}

/** What one read can take: spans of chunks that lie side by side in a pack. */
export interface Stretch<Part extends Span = Span> {
  spans: Part[];
  places: [Place, ...Place[]];
  /** Where each span lies among those chunks. */
  parts: ByteRange[];
}

/** Read each at once, since chunks may move. Several spans together inflate to no more than `maxBytes`. */
export function* stretchesOf<Part extends Span>(
  chunks: ChunkStore,
  spans: Part[],
  maxBytes = Number.POSITIVE_INFINITY,
): Generator<Stretch<Part>> {
  for (let index = 0, first = spans[0]; first; first = spans[index]) {
    let last = chunks.locate(first.id);
    const { pack, offset: start } = last;
    const stretch: Stretch<Part> = { spans: [first], places: [last], parts: [first] };
    let { bytes } = first;
    for (let before = first, span = spans[++index]; span; before = span, span = spans[++index]) {
      if ((bytes += span.bytes) > maxBytes) break;
      const place = chunks.locate(span.id);
      if (place !== last || span.offset < before.offset + before.length) {
        const isNext = place.pack === pack && place.offset === last.offset + last.length;
        if (!isNext || place.offset + place.length - start > MAX_PACKED_CHUNK_BYTES) break;
        stretch.places.push((last = place));
      }
      stretch.spans.push(span);
      stretch.parts.push({ offset: place.offset - start + span.offset, length: span.length });
    }
    yield stretch;
  }
}

/** Its spans end to end. */
export async function readStretch(chunks: ChunkStore, { places, parts }: Stretch, into?: Buffer): Promise<Buffer> {
  const buffer = await chunks.readAdjacent(places, into);
  const start = parts[0]?.offset ?? 0;
  let end = start;
  for (const { offset, length } of parts) {
    if (offset !== end) buffer.copyWithin(end, offset, offset + length);
    end += length;
  }
  return buffer.subarray(start, end);
}
