import { createHash } from "node:crypto";
import {
  type BatchResult,
  type ChunkNote,
  packRun,
  type ReadOptions,
  type Run,
  type RunNotes,
  readBatch,
} from "./batch.ts";
import type { Segment } from "./file.ts";
import type { Extent, Spool } from "../../runtime/spool.ts";

/** A chunk whose compressed bytes are read only when they must be sent. */
export interface SpooledChunk {
  id: string;
  bytes: number;
  packedBytes: number;
  read: () => Buffer;
}

/** What a Job adds to reading: it makes chunks, and does not parse again what an earlier Job has. */
export interface Packing {
  /** Changes with the code that parses, checks and compresses. */
  version: string;
  /** The earlier Job's notes, by key. */
  known: ReadonlyMap<string, string>;
  /** Hears of each chunk as soon as it is made. */
  onChunk?: (chunk: SpooledChunk) => void;
  /** Hears which chunks make up the records, before the rules across them are checked. */
  onRecords?: (chunks: SpooledChunk[]) => Promise<void>;
}

/** Keeps the segments' records, notes and chunks in the spool. */
export class Segments {
  readonly options: ReadOptions;
  readonly #spool: Spool;
  readonly #packing: Packing | undefined;
  readonly #context: string;

  constructor(spool: Spool, { limits, filter }: ReadOptions, packing: Packing | undefined) {
    this.#spool = spool;
    this.#packing = packing;
    this.options = {
      limits,
      filter: { include: filter?.include, exclude: filter?.exclude },
      pack: packing !== undefined,
    };
    this.#context = JSON.stringify([packing?.version, this.options]);
  }

  /** The key under which a later Job finds what was worked out from these parts. */
  keyOf(...parts: (string | Buffer)[]): string {
    const hash = createHash("sha256").update(this.#context);
    for (const part of parts) hash.update(part);
    return hash.digest().toString("base64url", 0, 18);
  }

  known(key: string): string | undefined {
    return this.#packing?.known.get(key);
  }

  /** Gives the segment its key and, if an earlier Job has read the same run, its notes. The run starts at 0. */
  reuse(segment: Segment, bytes: Buffer, run: Run): boolean {
    if (!this.#packing) return false;
    const shape = run.map(({ format, line, end }) => [format, line - segment.line, end]);
    segment.key = this.keyOf(JSON.stringify(shape), bytes);
    const notes = this.known(segment.key);
    if (notes === undefined) return false;
    const length = (JSON.parse(notes) as RunNotes).records.reduce((sum, record) => sum + record.length, 0);
    Object.assign(segment, { length, unparsed: { text: this.#spool.append(bytes), run } }, this.#spoolNotes(notes));
    return true;
  }

  /** Takes in what a batch came to. It has a run for each segment. */
  fill(segments: Segment[], { records, packed, runs }: BatchResult): void {
    let { offset } = this.#spool.append(records);
    let packedOffset = this.#spool.append(packed).offset;
    for (const [index, { recordBytes: length, notes, chunks }] of runs.entries()) {
      Object.assign(
        segments[index] ?? {},
        { offset, length, packedOffset, unparsed: undefined },
        this.#spoolNotes(notes),
      );
      for (const chunk of this.#located(chunks, packedOffset)) {
        this.#packing?.onChunk?.(chunk);
        packedOffset += chunk.packedBytes;
      }
      offset += length;
    }
  }

  /** A segment of records that are canonical already. */
  make(line: number, records: Buffer, notes: RunNotes): Segment {
    const segment = emptySegment(line);
    const packed = Buffer.concat(this.#packing ? packRun(records, notes).map(({ data }) => data) : []);
    const run = { recordBytes: records.length, notes: JSON.stringify(notes), chunks: notes.chunks ?? [] };
    this.fill([segment], { records, packed, runs: [run] });
    return segment;
  }

  notesText({ notesOffset, notesLength }: Segment): string {
    return this.#spool.read({ offset: notesOffset, length: notesLength }).toString();
  }

  notesOf(segment: Segment): RunNotes {
    return JSON.parse(this.notesText(segment));
  }

  /** Some or all of its canonical records. */
  read(segment: Segment, part: Extent = { offset: 0, length: segment.length }): Buffer {
    this.parse(segment);
    return this.#spool.read({ offset: segment.offset + part.offset, length: part.length });
  }

  /** The canonical records of many, end to end. */
  readAll(segments: Segment[]): Iterable<Buffer> {
    for (const segment of segments) this.parse(segment);
    return this.#spool.chunks(segments);
  }

  /** They can be read only once the segment has been parsed. */
  chunksOf(segment: Segment): SpooledChunk[] {
    return this.#located(this.notesOf(segment).chunks ?? [], segment.packedOffset);
  }

  /** Parses a reused segment after all, because its records are needed. */
  parse(segment: Segment): void {
    const { text, run } = segment.unparsed ?? {};
    if (text && run) this.fill([segment], readBatch({ bytes: this.#spool.read(text), runs: [run] }, this.options));
  }

  #located(chunks: ChunkNote[], packedOffset: number): SpooledChunk[] {
    let end = packedOffset;
    return chunks.map(([id, bytes, packedBytes]) => {
      const extent = { offset: end, length: packedBytes };
      end += packedBytes;
      return { id, bytes, packedBytes, read: () => this.#spool.read(extent) };
    });
  }

  #spoolNotes(notes: string): Pick<Segment, "notesOffset" | "notesLength"> {
    const { offset, length } = this.#spool.append(Buffer.from(notes));
    return { notesOffset: offset, notesLength: length };
  }
}

export function emptySegment(line: number): Segment {
  return {
    line,
    offset: 0,
    length: 0,
    notesOffset: 0,
    notesLength: 0,
    packedOffset: 0,
    key: undefined,
    unparsed: undefined,
  };
}
