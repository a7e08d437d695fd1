import type { Extent, Spool } from "../../runtime/spool.ts";
import { type BatchResult, type DocumentAt, type ReadOptions, type RunFacts, readBatch } from "./batch.ts";
import { type Cache, cacheKey } from "./cache.ts";

/** Documents that follow each other in one file, and are parsed and cached together. Its extent is its records'. */
export interface Run extends Extent {
  /** Set if this has its records, and the spool has not. */
  sink: RecordSink | undefined;
  factsOffset: number;
  factsLength: number;
  /** Its first line in its file. */
  line: number;
  /** Where a cache has its facts. */
  key: string | undefined;
  /** Set while its facts are from the cache, and it has no records. */
  unparsed: { text: Extent; documents: DocumentAt[] } | undefined;
}

/** Keeps canonical records in place of the spool. */
export interface RecordSink {
  /**
   * Takes each run that is parsed, in the order of arrival, though its file may yet turn out to be no part of the
   * catalog. Its `records` are valid until the promise settles, and reading waits if that takes long.
   */
  add(run: Run, records: Uint8Array): Promise<void>;
  /** Gives back whole records of such a run. */
  read(run: Run, part: Extent): Buffer;
}

/** As JSON; a large catalog has half as much. Facts beyond this are read from the spool each time. */
const MAX_FACTS_IN_MEMORY = 4 * 2 ** 20;

/** Keeps the runs' records and facts in the spool. */
export class Runs {
  readonly options: ReadOptions;
  readonly #spool: Spool;
  readonly #cache: Cache | undefined;
  readonly #facts = new Map<Run, RunFacts>();
  #factsInMemory = 0;

  constructor(spool: Spool, { limits, filter }: ReadOptions, cache: Cache | undefined) {
    this.#spool = spool;
    this.#cache = cache;
    this.options = { limits, filter: { include: filter?.include, exclude: filter?.exclude } };
  }

  /** Gives the run its key and, if the cache has them, its facts. The documents start at 0. */
  reuse(run: Run, bytes: Buffer, documents: DocumentAt[]): boolean {
    if (!this.#cache) return false;
    const shape = documents.map(({ format, line, end }) => [format, line - run.line, end]);
    run.key = cacheKey(this.#cache, JSON.stringify([this.options, shape]), bytes);
    const facts = this.#cache.known.get(run.key);
    if (facts === undefined) return false;
    this.#spoolFacts(run, facts);
    run.length = this.#parseFacts(run, facts).records.reduce((sum, { length }) => sum + length, 0);
    run.unparsed = { text: this.#spool.append(bytes), documents };
    return true;
  }

  /** Takes in what a batch of these runs came to, but not the records that go to a sink. */
  fill(runs: Run[], result: BatchResult, sink?: RecordSink): void {
    let offset = sink ? 0 : this.#spool.append(result.records).offset;
    for (const [index, run] of runs.entries()) {
      const { recordBytes: length = 0, facts = "" } = result.runs[index] ?? {};
      Object.assign(run, { offset, length, sink, unparsed: undefined });
      this.#spoolFacts(run, facts);
      offset += length;
    }
  }

  /** A run of records that are canonical already. */
  make(line: number, records: Buffer, facts: RunFacts): Run {
    const run = emptyRun(line);
    this.fill([run], { records, runs: [{ recordBytes: records.length, facts: JSON.stringify(facts) }] });
    return run;
  }

  /** As a cache takes them. */
  factsText({ factsOffset, factsLength }: Run): string {
    return this.#spool.read({ offset: factsOffset, length: factsLength }).toString();
  }

  /** They may be shared, so leave them as they are. */
  factsOf(run: Run): RunFacts {
    return this.#facts.get(run) ?? this.#parseFacts(run, this.factsText(run));
  }

  /** Some or all of its canonical records. */
  read(run: Run, part: Extent = { offset: 0, length: run.length }): Buffer {
    this.#parse(run);
    return run.sink?.read(run, part) ?? this.#spool.read({ offset: run.offset + part.offset, length: part.length });
  }

  /** The canonical records of many, end to end. */
  *readAll(runs: Run[]): Generator<Buffer> {
    if (runs.some(({ sink, unparsed }) => sink ?? unparsed)) for (const run of runs) yield this.read(run);
    else yield* this.#spool.stream(runs);
  }

  /** Parses a cached run after all, because its records are needed. */
  #parse(run: Run): void {
    if (!run.unparsed) return;
    const { text, documents } = run.unparsed;
    this.fill([run], readBatch({ bytes: this.#spool.read(text), runs: [documents] }, this.options));
  }

  #parseFacts(run: Run, text: string): RunFacts {
    const facts: RunFacts = JSON.parse(text);
    this.#factsInMemory += text.length;
    if (this.#factsInMemory <= MAX_FACTS_IN_MEMORY) this.#facts.set(run, facts);
    return facts;
  }

  #spoolFacts(run: Run, facts: string): void {
    ({ offset: run.factsOffset, length: run.factsLength } = this.#spool.append(Buffer.from(facts)));
  }
}

export function emptyRun(line: number): Run {
  return {
    line,
    offset: 0,
    length: 0,
    sink: undefined,
    factsOffset: 0,
    factsLength: 0,
    key: undefined,
    unparsed: undefined,
  };
}
