import { setImmediate } from "node:timers/promises";
// oxlint-disable-next-line no-restricted-imports -- this file belongs with the store's writer
import { release } from "../../store/format/deflate.ts";
import type { Document } from "../read/text-window.ts";
import type { Run } from "./batch.ts";
import { isBoundary } from "../../store/write/chunks.ts";
import { Parsers } from "./parsers.ts";
import { holdRefusal, type Piece, type Segment } from "./file.ts";
import { emptySegment, type Segments } from "./runs.ts";
import { limitExceeded } from "./unreadable.ts";

const BATCH_BYTES = 2 ** 20;
const BATCH_DOCUMENTS = 2000;
/** A run is the unit of reuse, so this is about what an edit costs to parse and upload again. */
const MEAN_RUN_BYTES = 128 * 1024;
const MAX_RUN_BYTES = 384 * 1024;

interface Batched {
  piece: Piece;
  segment: Segment;
  run: Run;
}

/** Cuts documents into runs, gathers those of any files into batches, and has them read. */
export class Batcher {
  readonly #segments: Segments;
  readonly #parsers: Parsers;
  readonly #underWay = new Set<Promise<void>>();
  /** Fresh buffers cost page faults and, by their number, full garbage collections. */
  readonly #spares: Buffer[] = [];
  #buffer: Buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #batch: Batched[] = [];
  #batchBytes = 0;
  #batchDocuments = 0;
  /** The run that is still growing. Its bytes follow the batch's, and its documents count from there. */
  #open: Batched | undefined;
  #bytesUnderWay = 0;
  #recordBytes = 0;
  #failure: { error: unknown } | undefined;

  constructor(segments: Segments, worker: URL | undefined) {
    this.#segments = segments;
    this.#parsers = new Parsers(segments.options, worker);
  }

  /** Copies the document. When the result is a promise, wait for it before adding more. */
  add(piece: Piece, { format, line, bytes }: Document): Promise<void> | undefined {
    if (this.#open?.piece !== piece) this.#closeRun();
    const start = this.#openBytes();
    const end = start + bytes.length;
    const full = this.#batchBytes + end > this.#buffer.length || this.#batchDocuments >= BATCH_DOCUMENTS;
    if (full) this.#send(Math.max(BATCH_BYTES, end));
    bytes.copy(this.#buffer, this.#batchBytes + start);
    this.#open ??= { piece, segment: emptySegment(line), run: [] };
    const count = this.#open.run.push({ format, line, start, end });
    if (end >= MAX_RUN_BYTES || count === BATCH_DOCUMENTS || isBoundary(bytes, MEAN_RUN_BYTES)) this.#closeRun();
    return full ? this.#waitUntilBelow((2 * this.#parsers.threadCount + 1) * BATCH_BYTES) : undefined;
  }

  async finish(): Promise<void> {
    this.#closeRun();
    this.#send(0);
    await this.#waitUntilBelow(1);
  }

  stop(): Promise<void> {
    return this.#parsers.stop();
  }

  #openBytes(): number {
    return this.#open?.run.at(-1)?.end ?? 0;
  }

  #closeRun(): void {
    if (!this.#open) return;
    const { piece, segment, run } = this.#open;
    const offset = this.#batchBytes;
    const bytes = this.#buffer.subarray(offset, offset + this.#openBytes());
    this.#open = undefined;
    // Unlike push, this leaves no spare room, which counts when there are half a million files.
    piece.segments = piece.segments.concat(segment);
    if (this.#segments.reuse(segment, bytes, run)) return;
    this.#batch.push({
      piece,
      segment,
      run: run.map((it) => ({ ...it, start: offset + it.start, end: offset + it.end })),
    });
    this.#batchBytes += bytes.length;
    this.#batchDocuments += run.length;
  }

  #send(nextBytes: number): void {
    const sent = this.#buffer;
    const size = sent.length;
    this.#buffer = (nextBytes === BATCH_BYTES && this.#spares.pop()) || Buffer.allocUnsafeSlow(nextBytes);
    sent.copy(this.#buffer, 0, this.#batchBytes, this.#batchBytes + this.#openBytes());
    const task: Promise<void> = this.#read(sent.subarray(0, this.#batchBytes), this.#batch)
      .catch((error: unknown) => {
        this.#failure ??= { error };
      })
      .finally(() => {
        this.#underWay.delete(task);
        this.#bytesUnderWay -= size;
      });
    this.#underWay.add(task);
    this.#bytesUnderWay += size;
    this.#batch = [];
    this.#batchBytes = 0;
    this.#batchDocuments = 0;
  }

  async #waitUntilBelow(bytes: number): Promise<void> {
    // Input that is always ready would otherwise keep signals and the threads' answers waiting.
    await setImmediate();
    while (!this.#failure && this.#bytesUnderWay >= bytes) await Promise.race(this.#underWay);
    if (this.#failure) throw this.#failure.error;
  }

  async #read(bytes: Buffer, batch: Batched[]): Promise<void> {
    const { limits } = this.#segments.options;
    const result = await this.#parsers.read({ bytes, runs: batch.map(({ run }) => run) });
    this.#recordBytes += result.records.length;
    if (this.#recordBytes > limits.unpackedBytes) throw limitExceeded("unpackedBytes", limits);
    this.#segments.fill(
      batch.map(({ segment }) => segment),
      result,
    );
    for (const [index, { piece }] of batch.entries()) {
      const refusal = result.runs[index]?.refusal;
      if (refusal) holdRefusal(piece, refusal);
    }
    release(result.packed);
    const { buffer } = result.records;
    if (buffer.byteLength === BATCH_BYTES) this.#spares.push(Buffer.from(buffer));
  }
}
