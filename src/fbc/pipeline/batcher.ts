import { setImmediate } from "node:timers/promises";
import type { Batch, ReadOptions } from "./batch.ts";
import type { Document } from "../read/text-window.ts";
import { Parsers } from "./parsers.ts";
import { holdRefusal, type Piece, type Segment } from "./piece.ts";
import type { Spool } from "./spool.ts";
import { limitExceeded } from "./unreadable.ts";

const BATCH_BYTES = 2 ** 20;
const BATCH_DOCUMENTS = 2000;

interface Run {
  piece: Piece;
  segment: Segment;
  documents: Batch["runs"][number];
}

/** Gathers documents of any files into batches, has them read, and puts the results in the spool and the pieces. */
export class Batcher {
  readonly #spool: Spool;
  readonly #options: ReadOptions;
  readonly #parsers: Parsers;
  readonly #underWay = new Set<Promise<void>>();
  /** Fresh buffers cost page faults and, by their number, full garbage collections. */
  readonly #spares: Buffer[] = [];
  #buffer: Buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #filled = 0;
  #documents = 0;
  #runs: Run[] = [];
  #bytesUnderWay = 0;
  #recordBytes = 0;
  #failure: { error: unknown } | undefined;

  constructor(spool: Spool, options: ReadOptions, worker: URL | undefined) {
    this.#spool = spool;
    this.#options = options;
    this.#parsers = new Parsers(options, worker);
  }

  /** Copies the document. When the result is a promise, wait for it before adding more. */
  add(piece: Piece, { format, line, bytes }: Document): Promise<void> | undefined {
    const full = this.#filled + bytes.length > this.#buffer.length || this.#documents === BATCH_DOCUMENTS;
    if (full) this.#send(Math.max(BATCH_BYTES, bytes.length));
    const start = this.#filled;
    this.#filled += bytes.copy(this.#buffer, start);
    this.#documents++;
    this.#runOf(piece).documents.push({ format, line, start, end: this.#filled });
    return full ? this.#waitUntilBelow((2 * this.#parsers.threadCount + 1) * BATCH_BYTES) : undefined;
  }

  async finish(): Promise<void> {
    this.#send(0);
    await this.#waitUntilBelow(1);
  }

  stop(): Promise<void> {
    return this.#parsers.stop();
  }

  #runOf(piece: Piece): Run {
    const last = this.#runs.at(-1);
    if (last?.piece === piece) return last;
    const segment = { offset: 0, length: 0, notesOffset: 0, notesLength: 0 };
    const run = { piece, segment, documents: [] };
    // Unlike push, this leaves no spare room, which counts when there are half a million files.
    piece.segments = piece.segments.concat(segment);
    this.#runs.push(run);
    return run;
  }

  #send(nextBytes: number): void {
    const size = this.#buffer.length;
    const task: Promise<void> = this.#read(this.#buffer.subarray(0, this.#filled), this.#runs)
      .catch((error: unknown) => {
        this.#failure ??= { error };
      })
      .finally(() => {
        this.#underWay.delete(task);
        this.#bytesUnderWay -= size;
      });
    this.#underWay.add(task);
    this.#bytesUnderWay += size;
    this.#buffer = (nextBytes === BATCH_BYTES && this.#spares.pop()) || Buffer.allocUnsafeSlow(nextBytes);
    this.#filled = 0;
    this.#documents = 0;
    this.#runs = [];
  }

  async #waitUntilBelow(bytes: number): Promise<void> {
    // Input that is always ready would otherwise keep signals and the threads' answers waiting.
    await setImmediate();
    while (!this.#failure && this.#bytesUnderWay >= bytes) await Promise.race(this.#underWay);
    if (this.#failure) throw this.#failure.error;
  }

  async #read(bytes: Buffer, runs: Run[]): Promise<void> {
    const { limits } = this.#options;
    const result = await this.#parsers.read({ bytes, runs: runs.map(({ documents }) => documents) });
    this.#recordBytes += result.records.length;
    if (this.#recordBytes > limits.unpackedBytes) throw limitExceeded("unpackedBytes", limits);
    let { offset } = this.#spool.append(result.records);
    let notesOffset = this.#spool.append(Buffer.from(result.notes)).offset;
    for (const [index, { piece, segment }] of runs.entries()) {
      const { recordBytes = 0, noteBytes = 0, refusal } = result.runs[index] ?? {};
      Object.assign(segment, { offset, length: recordBytes, notesOffset, notesLength: noteBytes });
      offset += recordBytes;
      notesOffset += noteBytes;
      if (refusal) holdRefusal(piece, refusal);
    }
    const { buffer } = result.records;
    if (buffer.byteLength === BATCH_BYTES) this.#spares.push(Buffer.from(buffer));
  }
}
