import { setImmediate } from "node:timers/promises";
import { isBoundary } from "../../runtime/boundary.ts";
import type { Document } from "../read/text-window.ts";
import type { DocumentAt } from "./batch.ts";
import { holdRefusal, type ParsedFile } from "./file.ts";
import { Parsers, type Threads } from "./parsers.ts";
import { emptyRun, type RecordSink, type Run, type Runs } from "./runs.ts";
import { limitExceeded } from "./unreadable.ts";

const BATCH_BYTES = 2 ** 20;
const BATCH_DOCUMENTS = 2000;
/** Beside those that the parsers' threads hold. */
const BATCHES_UNDER_WAY = 4;
/** A run is the unit of reuse, so this is about what an edit costs to parse again. */
const MEAN_RUN_BYTES = 128 * 1024;
const MAX_RUN_BYTES = 384 * 1024;

export interface BatcherOptions extends Threads {
  sink?: RecordSink;
}

interface Batched {
  file: ParsedFile;
  run: Run;
  documents: DocumentAt[];
}

/** Cuts documents into runs, gathers those of any files into batches, and has them parsed. */
export class Batcher {
  readonly #runs: Runs;
  readonly #parsers: Parsers;
  readonly #sink: RecordSink | undefined;
  readonly #underWay = new Set<Promise<void>>();
  /** Fresh buffers cost page faults and, by their number, full garbage collections. */
  readonly #spares: Buffer[] = [];
  #buffer: Buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #batch: Batched[] = [];
  #batchBytes = 0;
  #batchDocuments = 0;
  /** The run that is still growing. Its bytes follow the batch's, and its documents count from there. */
  #open: Batched | undefined;
  #lastParsed: Promise<unknown> | undefined;
  #bytesUnderWay = 0;
  #recordBytes = 0;
  #failure: { error: unknown } | undefined;

  constructor(runs: Runs, options: BatcherOptions) {
    this.#runs = runs;
    this.#parsers = new Parsers(runs.options, options);
    this.#sink = options.sink;
  }

  /** Copies the document. When the result is a promise, wait for it before adding more. */
  add(file: ParsedFile, { format, line, bytes }: Document): Promise<void> | undefined {
    if (this.#open?.file !== file) this.#closeRun();
    const start = this.#openBytes();
    const end = start + bytes.length;
    const full = this.#batchBytes + end > this.#buffer.length || this.#batchDocuments >= BATCH_DOCUMENTS;
    if (full) this.#send(Math.max(BATCH_BYTES, end));
    bytes.copy(this.#buffer, this.#batchBytes + start);
    this.#open ??= { file, run: emptyRun(line), documents: [] };
    const count = this.#open.documents.push({ format, line, start, end });
    if (end >= MAX_RUN_BYTES || count === BATCH_DOCUMENTS || isBoundary(bytes, MEAN_RUN_BYTES)) this.#closeRun();
    return full ? this.#waitUntilBelow((this.#parsers.capacity + BATCHES_UNDER_WAY) * BATCH_BYTES) : undefined;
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
    return this.#open?.documents.at(-1)?.end ?? 0;
  }

  #closeRun(): void {
    if (!this.#open) return;
    const { file, run, documents } = this.#open;
    const offset = this.#batchBytes;
    const bytes = this.#buffer.subarray(offset, offset + this.#openBytes());
    this.#open = undefined;
    // Unlike push, this leaves no spare room, which counts when there are half a million files.
    file.runs = file.runs.concat(run);
    if (this.#runs.reuse(run, bytes, documents)) return;
    const placed = documents.map((it) => ({ ...it, start: offset + it.start, end: offset + it.end }));
    this.#batch.push({ file, run, documents: placed });
    this.#batchBytes += bytes.length;
    this.#batchDocuments += documents.length;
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
    const { limits } = this.#runs.options;
    const parsing = this.#parsers.read({ bytes, runs: batch.map(({ documents }) => documents) });
    const inTurn = Promise.all([parsing, this.#lastParsed]).then(([result]) => result);
    this.#lastParsed = inTurn.then(
      () => {},
      () => {},
    );
    const result = await inTurn;
    this.#recordBytes += result.records.length;
    if (this.#recordBytes > limits.unpackedBytes) throw limitExceeded("unpackedBytes", limits);
    this.#runs.fill(
      batch.map(({ run }) => run),
      result,
      this.#sink,
    );
    let end = 0;
    await Promise.all(
      batch.map(async ({ file, run }, index) => {
        const records = result.records.subarray(end, (end += run.length));
        const refusal = result.runs[index]?.refusal;
        if (refusal) holdRefusal(file, refusal);
        else await this.#sink?.add(run, records);
      }),
    );
    const { buffer } = result.records;
    if (buffer.byteLength === BATCH_BYTES) this.#spares.push(Buffer.from(buffer));
  }
}
