import { crc32 } from "node:zlib";
import type { Cache } from "../../fbc/pipeline/cache.ts";
import type { RecordSink, Run, Runs } from "../../fbc/pipeline/runs.ts";
import type { Extent, Spool } from "../../runtime/spool.ts";
import { inflateBlocksSync, release } from "../format/deflate.ts";
import { packRecords } from "./chunks.ts";

const LINE_FEED = 0x0a;
/** Enough to keep zlib's threads busy. */
const RUNS_AT_ONCE = 8;

/** A chunk whose compressed bytes are read only when they must be sent. */
export interface SpooledChunk {
  id: string;
  bytes: number;
  packedBytes: number;
  read: () => Buffer;
}

/** What compressing a run came to. */
interface Packed {
  chunks: [id: string, bytes: number, packedBytes: number][];
  records: [packedBytes: number, crc: number, bytes: number][];
}

/** Compresses runs into chunks, unless the cache knows what they come to, and keeps those in the spool. */
export class RecordChunks implements RecordSink {
  readonly #spool: Spool;
  readonly #cache: Cache;
  readonly #onChunk: ((chunk: SpooledChunk) => void) | undefined;
  /** As JSON, which is smaller. Without an offset it is from the cache, and the chunks are not in the spool. */
  readonly #packed = new Map<Run, { json: string; offset?: number }>();
  #last: Promise<unknown> | undefined;

  constructor(spool: Spool, cache: Cache, onChunk?: (chunk: SpooledChunk) => void) {
    this.#spool = spool;
    this.#cache = cache;
    this.#onChunk = onChunk;
  }

  /** Several may be under way. Their chunks are told of in the order of the calls. */
  add(run: Run, records: Uint8Array): Promise<void> {
    const lines = linesIn(records);
    const added = Promise.all([packRecords(lines), this.#last]).then(([{ chunks, packedLengths }]) => {
      const packed: Packed = {
        chunks: chunks.map(({ id, bytes, data }) => [id, bytes, data.length]),
        records: lines.map((line, index) => [packedLengths[index] ?? 0, crc32(line), line.length]),
      };
      const [first] = chunks.map(({ data }) => this.#spool.append(data));
      for (const { data } of chunks) release(data);
      this.#packed.set(run, { json: JSON.stringify(packed), offset: first?.offset ?? 0 });
      for (const chunk of this.of(run)) this.#onChunk?.(chunk);
    });
    this.#last = added.catch(() => {});
    return added;
  }

  read(run: Run, part: Extent): Buffer {
    const blocks = { offset: this.#packed.get(run)?.offset ?? 0, length: 0 };
    let end = 0;
    for (const [packedBytes, , bytes] of this.recordsOf(run)) {
      end += bytes;
      if (end <= part.offset) blocks.offset += packedBytes;
      else if (end <= part.offset + part.length) blocks.length += packedBytes;
    }
    return part.length === 0 ? Buffer.alloc(0) : inflateBlocksSync(this.#spool.read(blocks), part.length);
  }

  /** Adds the runs that are neither here nor in the cache, and those of the cache with a chunk that is `wanted`. */
  async complete(served: Run[], runs: Runs, wanted?: (id: string) => boolean): Promise<void> {
    const lacking = served.filter((run) => {
      const json = this.#packed.has(run) ? undefined : this.#cache.known.get(keyOf(run));
      if (json !== undefined) this.#packed.set(run, { json });
      const packed = this.#packed.get(run);
      return !packed || (packed.offset === undefined && wanted && this.of(run).some(({ id }) => wanted(id)));
    });
    const queue = new Set(lacking).values();
    const work = async (): Promise<void> => {
      for (const run of queue) await this.add(run, runs.read(run));
    };
    await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work));
  }

  of(run: Run): SpooledChunk[] {
    let end = this.#packed.get(run)?.offset ?? 0;
    return this.#packedOf(run).chunks.map(([id, bytes, packedBytes]) => {
      const extent = { offset: end, length: packedBytes };
      end += packedBytes;
      return { id, bytes, packedBytes, read: () => this.#spool.read(extent) };
    });
  }

  recordsOf(run: Run): Packed["records"] {
    return this.#packedOf(run).records;
  }

  /** What the next unpack's cache needs, so that it does not compress these runs again. */
  *cacheEntries(served: Run[]): Generator<[key: string, json: string]> {
    for (const run of served) if (run.key) yield [keyOf(run), this.#jsonOf(run)];
  }

  #packedOf(run: Run): Packed {
    return JSON.parse(this.#jsonOf(run));
  }

  #jsonOf(run: Run): string {
    const packed = this.#packed.get(run);
    if (!packed) throw new Error("a run was not compressed");
    return packed.json;
  }
}

function keyOf({ key = "" }: Run): string {
  return `${key}.z`;
}

function linesIn({ buffer, byteOffset, length }: Uint8Array): Buffer[] {
  const records = Buffer.from(buffer, byteOffset, length);
  const lines: Buffer[] = [];
  for (let start = 0; start < length; )
    lines.push(records.subarray(start, (start = records.indexOf(LINE_FEED, start) + 1)));
  return lines;
}
