import type { PackageFilter } from "../../api/spec.ts";
import { hashOf } from "../check/checker.ts";
import { examine, type Facts } from "../check/facts.ts";
import { compileFilter, type Dependencies, dependenciesOf, isFiltering } from "../filter.ts";
import type { Limits } from "../limits.ts";
import { CanonicalWriter } from "../read/canonical.ts";
import { keysOf, ownerOf, parseRecord, type RecordKeys, writeRecord } from "../read/record.ts";
import { type Refusal, refusalOf } from "../read/refusal.ts";
import type { Document } from "../read/text-window.ts";

export interface ReadOptions {
  limits: Limits;
  filter?: PackageFilter;
}

/** Documents to read in one go, on any thread. A run is documents that follow each other in one file. */
export interface Batch {
  bytes: Uint8Array;
  runs: (Omit<Document, "bytes"> & { start: number; end: number })[][];
}

export interface BatchResult {
  /** The canonical records of each run, end to end. */
  records: Uint8Array;
  /** The RunNotes of each run as JSON, end to end. */
  notes: string;
  runs: { recordBytes: number; noteBytes: number; refusal?: Refusal }[];
}

/** All that is needed of a run once every file has arrived, so that its records are parsed only once. */
export interface RunNotes {
  records: (RecordKeys & Facts & { line: number; length: number; hash: string })[];
  dependencies?: Dependencies[];
}

/** The records go into `spare` where that has room. */
export function readBatch({ bytes, runs }: Batch, { limits, filter }: ReadOptions, spare?: Buffer): BatchResult {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const writer = new CanonicalWriter(
    spare && spare.length >= bytes.length ? spare : Buffer.allocUnsafeSlow(bytes.buffer.byteLength),
  );
  const keeps = isFiltering(filter) ? compileFilter(filter) : undefined;
  const allNotes: string[] = [];
  const results = runs.map((run) => {
    const notes: RunNotes = { records: [] };
    const before = writer.bytes.length;
    let refusal: Refusal | undefined;
    try {
      for (const { format, line, start, end } of run) {
        readDocument({ format, line, bytes: source.subarray(start, end) }, { limits, keeps, writer, notes });
      }
    } catch (error) {
      refusal = refusalOf(error);
    }
    const json = JSON.stringify(notes);
    allNotes.push(json);
    return { recordBytes: writer.bytes.length - before, noteBytes: Buffer.byteLength(json), refusal };
  });
  return { records: writer.bytes, notes: allNotes.join(""), runs: results };
}

interface Reading {
  limits: Limits;
  keeps: ((name: string) => boolean) | undefined;
  writer: CanonicalWriter;
  notes: RunNotes;
}

function readDocument(document: Document, { limits, keeps, writer, notes }: Reading): void {
  const record = parseRecord(document, limits);
  if (!record) return;
  const { fields, line } = record;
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
