import { crc32 } from "node:zlib";
import type { PackageFilter } from "../../api/spec.ts";
// oxlint-disable-next-line no-restricted-imports -- this file belongs with the store's writer
import { joinAndRelease } from "../../store/format/deflate.ts";
import { examine, type Facts } from "../check/facts.ts";
import { hashOf } from "../check/hash.ts";
import { compileFilter, type Dependencies, dependenciesOf, isFiltering } from "../filter/filter.ts";
import type { Limits } from "../limits.ts";
import { CanonicalWriter } from "../read/canonical.ts";
import { keysOf, ownerOf, parseRecord, type RecordKeys, writeRecord } from "../read/record.ts";
import { type Refusal, refusalOf } from "../read/refusal.ts";
import type { Document } from "../read/text-window.ts";
// oxlint-disable-next-line no-restricted-imports -- this file belongs with the store's writer
import type { Chunk } from "../../store/format/chunk.ts";
import { packRecords } from "../../store/write/chunks.ts";

export interface ReadOptions {
  limits: Limits;
  filter?: Pick<PackageFilter, "include" | "exclude">;
  /** Whether to compress the records into chunks too. */
  pack?: boolean;
}

/** Documents that follow each other in one file, by their place in some bytes. */
export type Run = (Omit<Document, "bytes"> & { start: number; end: number })[];

/** Runs to read in one go, on any thread. */
export interface Batch {
  bytes: Uint8Array;
  runs: Run[];
}

export interface BatchResult {
  /** The canonical records of each run, end to end. */
  records: Uint8Array;
  /** The chunks of each run, end to end. */
  packed: Uint8Array;
  runs: { recordBytes: number; notes: string; chunks: ChunkNote[]; refusal?: Refusal }[];
}

export type ChunkNote = [id: string, bytes: number, packedBytes: number];

/** `line` counts from the run's first line, so that notes still hold when the run has moved. */
export type RecordNote = RecordKeys &
  Facts & { line: number; length: number; hash: string; packed?: number; crc?: number };

/** All that is needed of a run once every file has arrived, so that its records are parsed only once. */
export interface RunNotes {
  records: RecordNote[];
  dependencies?: Dependencies[];
  chunks?: ChunkNote[];
}

/** The records go into `spare` where that has room. */
export function readBatch({ bytes, runs }: Batch, { limits, filter, pack }: ReadOptions, spare?: Buffer): BatchResult {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const writer = new CanonicalWriter(
    spare && spare.length >= bytes.length ? spare : Buffer.allocUnsafeSlow(bytes.buffer.byteLength),
  );
  const keeps = isFiltering(filter) ? compileFilter(filter) : undefined;
  const packed: Chunk[] = [];
  const results = runs.map((run) => {
    const notes: RunNotes = { records: [] };
    const reading = { limits, keeps, writer, notes, firstLine: run[0]?.line ?? 0 };
    const before = writer.bytes.length;
    let refusal: Refusal | undefined;
    try {
      for (const { format, line, start, end } of run)
        readDocument({ format, line, bytes: source.subarray(start, end) }, reading);
    } catch (error) {
      refusal = refusalOf(error);
    }
    if (pack && !refusal) packed.push(...packRun(writer.bytes.subarray(before), notes));
    return {
      recordBytes: writer.bytes.length - before,
      notes: JSON.stringify(notes),
      chunks: notes.chunks ?? [],
      refusal,
    };
  });
  return { records: writer.bytes, packed: joinAndRelease(packed.map(({ data }) => data)), runs: results };
}

/** Adds to the notes what it has made. */
export function packRun(records: Buffer, notes: RunNotes): Chunk[] {
  let offset = 0;
  const each = notes.records.map(({ length }) => records.subarray(offset, (offset += length)));
  const { chunks, packedLengths } = packRecords(each);
  for (const [index, note] of notes.records.entries()) {
    note.packed = packedLengths[index];
    note.crc = crc32(each[index] ?? "");
  }
  notes.chunks = chunks.map(({ id, bytes, data }) => [id, bytes, data.length]);
  return chunks;
}

interface Reading {
  limits: Limits;
  keeps: ((name: string) => boolean) | undefined;
  writer: CanonicalWriter;
  notes: RunNotes;
  firstLine: number;
}

function readDocument(document: Document, { limits, keeps, writer, notes, firstLine }: Reading): void {
  const record = parseRecord(document, limits);
  if (!record) return;
  const { fields } = record;
  const line = record.line - firstLine;
  const owner = ownerOf(fields);
  const kept = keeps?.(owner) ?? true;
  if (kept) {
    const keys = keysOf(record);
    // Writing comes first because it bounds what aliases can make of the record.
    const canonical = writeRecord(record, writer, limits);
    const facts = examine(fields, keys, limits);
    notes.records.push(Object.assign(keys, facts, { line, length: canonical.length, hash: hashOf(canonical) }));
  }
  if (keeps && owner) {
    notes.dependencies ??= [];
    notes.dependencies.push({ package: owner, kept, line, ...dependenciesOf(fields, owner, kept) });
  }
}
