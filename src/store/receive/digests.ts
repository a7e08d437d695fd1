// Digests are worked out from the chunks, so that none is taken on trust. No record is parsed.
import { createHash, type Hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { Turns } from "../../runtime/turns.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { MAX_CHUNK_BYTES } from "../format/chunk.ts";
import { bytesOf, type ChunkRef } from "../format/contents.ts";
import { GZIP_HEADER, gzipTrailer, release } from "../format/deflate.ts";
import { layerFrame } from "../format/image.ts";
import type { LayerDigests, Manifest, RecordDigests } from "../format/manifest.ts";
import { digestOf } from "../format/revision-id.ts";
import { inflated, inflateJoinable } from "./inflate.ts";

const CHECKPOINT_CHUNKS = 32;

/** The state after the first `count` chunks. */
interface Checkpoint {
  count: number;
  records: Hash;
  gzip: Hash;
  crc: number;
  bytes: number;
  packedBytes: number;
}

/**
 * Hashes one Catalog's records, and goes on from the beginning that they share with the last. So it keeps up with a
 * Job whose chunks are still arriving, and an update costs only what follows its first change.
 */
export class RecordHasher {
  readonly #chunks: ChunkStore;
  readonly #turns = new Turns();
  /** What has gone into the state. */
  readonly #refs: ChunkRef[] = [];
  #state = start();
  #checkpoints: Checkpoint[] = [];
  #followed: string | undefined;
  #waiting: ChunkRef[] | undefined;

  constructor(chunks: ChunkStore) {
    this.#chunks = chunks;
  }

  /** Hashes a Job's chunks as they arrive, on the guess that they are its records. A wrong guess only wastes the work. */
  follow(job: string | undefined, maxBytes: number): (id: string, data: Buffer) => Promise<void> {
    return (id, data) =>
      this.#turns.take(async () => {
        if (this.#followed !== job) this.#rewind(0);
        this.#followed = job;
        if (this.#state.bytes > maxBytes) return;
        const plain = inflateJoinable(data, MAX_CHUNK_BYTES);
        this.#take(id, data, plain);
        release(plain);
        await setImmediate();
      });
  }

  /** Works ahead, on the newest list that it has been given. A fault is left for `digestsOf` to find. */
  expect(refs: ChunkRef[]): void {
    this.#waiting = refs;
    void this.#turns.take(async () => this.#waiting === refs && this.#advance(refs)).catch(() => {});
  }

  digestsOf(refs: ChunkRef[]): Promise<RecordDigests> {
    this.#waiting = undefined;
    return this.#turns.take(async () => {
      await this.#advance(refs);
      const { records, gzip, crc, bytes, packedBytes } = copyOf(this.#state);
      const trailer = gzipTrailer([{ crc, length: bytes }]);
      return { digest: digestOf(records), crc, packedBytes, gzipDigest: digestOf(gzip.update(trailer)) };
    });
  }

  async #advance(refs: ChunkRef[]): Promise<void> {
    const differs = this.#refs.findIndex(([id, bytes], index) => id !== refs[index]?.[0] || bytes !== refs[index]?.[1]);
    if (differs >= 0) this.#rewind(differs);
    for await (const { id, data, plain } of inflated(refs.slice(this.#refs.length), this.#chunks))
      this.#take(id, data, plain);
  }

  /** Goes back to where it had taken at most so many chunks. */
  #rewind(most: number): void {
    this.#checkpoints = this.#checkpoints.filter(({ count }) => count <= most);
    this.#state = copyOf(this.#checkpoints.at(-1) ?? start());
    this.#refs.length = this.#state.count;
  }

  #take(id: string, data: Buffer, plain: Buffer): void {
    const state = this.#state;
    state.records.update(plain);
    state.gzip.update(data);
    state.crc = crc32(plain, state.crc);
    state.bytes += plain.length;
    state.packedBytes += data.length;
    state.count = this.#refs.push([id, plain.length]);
    if (state.count % CHECKPOINT_CHUNKS === 0) this.#checkpoints.push(copyOf(state));
  }
}

function start(): Checkpoint {
  return { count: 0, records: sha256(), gzip: sha256().update(GZIP_HEADER), crc: 0, bytes: 0, packedBytes: 0 };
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
