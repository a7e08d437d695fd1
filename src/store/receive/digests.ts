// Digests are worked out from the stored chunks, so that none is taken on trust. No record is parsed.
import { createHash, type Hash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { bytesOf, type ChunkRef } from "../format/contents.ts";
import { GZIP_HEADER, gzipTrailer } from "../format/deflate.ts";
import { layerFrame } from "../format/image.ts";
import type { LayerDigests, Manifest, RecordDigests } from "../format/manifest.ts";
import { digestOf } from "../format/revision-id.ts";
import { inflated } from "./inflate.ts";

const CHECKPOINT_CHUNKS = 32;

/** The state after the first `count` chunks. */
interface Checkpoint {
  count: number;
  records: Hash;
  gzip: Hash;
  crc: number;
  packedBytes: number;
}

/**
 * Hashes one Catalog's records, and goes on from the beginning that they share with the last. So it keeps up with a
 * Job whose chunks are still arriving, and an update costs only what follows its first change.
 */
export class RecordHasher {
  readonly #chunks: ChunkStore;
  #refs: ChunkRef[] = [];
  #checkpoints: Checkpoint[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #waiting: ChunkRef[] | undefined;

  constructor(chunks: ChunkStore) {
    this.#chunks = chunks;
  }

  /** Works ahead, on the newest list that it has been given. A fault is left for `digestsOf` to find. */
  expect(refs: ChunkRef[]): void {
    this.#waiting = refs;
    const work = async (): Promise<unknown> => this.#waiting === refs && this.#advance(refs);
    this.#last = this.#last.then(work).catch(() => {});
  }

  async digestsOf(refs: ChunkRef[]): Promise<RecordDigests> {
    this.#waiting = undefined;
    const end = this.#last.then(() => this.#advance(refs));
    this.#last = end.catch(() => {});
    const { records, gzip, crc, packedBytes } = await end;
    const trailer = gzipTrailer([{ crc, length: bytesOf(refs) }]);
    return { digest: digestOf(records), crc, packedBytes, gzipDigest: digestOf(gzip.update(trailer)) };
  }

  async #advance(refs: ChunkRef[]): Promise<Checkpoint> {
    const known = this.#refs;
    const differs = known.findIndex(([id, bytes], index) => id !== refs[index]?.[0] || bytes !== refs[index]?.[1]);
    this.#refs = refs;
    this.#checkpoints = this.#checkpoints.filter(({ count }) => differs < 0 || count <= differs);
    const state = copyOf(this.#checkpoints.at(-1) ?? start());
    for await (const { data, plain } of inflated(refs.slice(state.count), this.#chunks)) {
      state.records.update(plain);
      state.gzip.update(data);
      state.crc = crc32(plain, state.crc);
      state.packedBytes += data.length;
      if (++state.count % CHECKPOINT_CHUNKS === 0 || state.count === refs.length) this.#checkpoints.push(copyOf(state));
    }
    return state;
  }
}

function start(): Checkpoint {
  return { count: 0, records: sha256(), gzip: sha256().update(GZIP_HEADER), crc: 0, packedBytes: 0 };
}

function copyOf(state: Checkpoint): Checkpoint {
  return { ...state, records: state.records.copy(), gzip: state.gzip.copy() };
}

export async function layerDigestsOf({ files, crc }: Manifest, chunks: ChunkStore): Promise<LayerDigests> {
  const frame = layerFrame(bytesOf(files.records));
  const [tar, layer] = [sha256().update(frame.tarHead), sha256().update(frame.head)];
  const unpin = chunks.pin(() => files.records.map(([id]) => id));
  try {
    for await (const { data, plain } of inflated(files.records, chunks)) {
      tar.update(plain);
      layer.update(data);
    }
  } finally {
    unpin();
  }
  return { layerDigest: digestOf(layer.update(frame.tail(crc))), layerDiffId: digestOf(tar.update(frame.tarTail)) };
}

function sha256(): Hash {
  return createHash("sha256");
}
