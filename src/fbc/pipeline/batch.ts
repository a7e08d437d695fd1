import type { PackageFilter } from "../../api/spec.ts";
import { examine, type Facts } from "../check/facts.ts";
import { hashOf } from "../check/hash.ts";
import { compileFilter, type Dependencies, dependenciesOf, isFiltering } from "../filter/filter.ts";
import type { Limits } from "../limits.ts";
import { CanonicalWriter } from "../read/canonical.ts";
import { keysOf, ownerOf, parseRecord, type RecordKeys, writeRecord } from "../read/record.ts";
import { type Refusal, refusalOf } from "../read/refusal.ts";
import type { Document } from "../read/text-window.ts";

export interface ReadOptions {
  limits: Limits;
  filter?: Pick<PackageFilter, "include" | "exclude">;
}

/** A document, by its place in some bytes. */
export type DocumentAt = Omit<Document, "bytes"> & { start: number; end: number };

/** The documents of several runs, to parse in one go on any thread. */
export interface Batch {
  bytes: Uint8Array;
  runs: DocumentAt[][];
}

export interface BatchResult {
  /** The canonical records of each run, end to end. */
  records: Uint8Array;
  /** `facts` are RunFacts as JSON. */
  runs: { recordBytes: number; facts: string; refusal?: Refusal }[];
}

/** `line` counts from the run's first line, so that the facts still hold when the run has moved. */
export type RecordFacts = RecordKeys & Facts & { line: number; length: number; hash: string };

/** All that is needed of a run once every file has arrived, so that its records are parsed only once. */
export interface RunFacts {
  records: RecordFacts[];
  dependencies?: Dependencies[];
}

/** The records go into `spare` where that has room. */
export function readBatch({ bytes, runs }: Batch, { limits, filter }: ReadOptions, spare?: Buffer): BatchResult {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const writer = new CanonicalWriter(
    spare && spare.length >= bytes.length ? spare : Buffer.allocUnsafeSlow(bytes.buffer.byteLength),
  );
  const keeps = isFiltering(filter) ? compileFilter(filter) : undefined;
  const results = runs.map((documents) => {
    const facts: RunFacts = { records: [] };
    const reading = { limits, keeps, writer, facts, firstLine: documents[0]?.line ?? 0 };
    const before = writer.bytes.length;
    let refusal: Refusal | undefined;
    try {
      for (const { format, line, start, end } of documents)
        readDocument({ format, line, bytes: source.subarray(start, end) }, reading);
    } catch (error) {
      refusal = refusalOf(error);
    }
    return { recordBytes: writer.bytes.length - before, facts: JSON.stringify(facts), refusal };
  });
  return { records: writer.bytes, runs: results };
}

interface Reading {
  limits: Limits;
  keeps: ((name: string) => boolean) | undefined;
  writer: CanonicalWriter;
  facts: RunFacts;
  firstLine: number;
}

function readDocument(document: Document, { limits, keeps, writer, facts, firstLine }: Reading): void {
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
    const found = examine(fields, keys, limits);
    facts.records.push(Object.assign(keys, found, { line, length: canonical.length, hash: hashOf(canonical) }));
  }
  if (keeps && owner) {
    facts.dependencies ??= [];
    facts.dependencies.push({ package: owner, kept, line, ...dependenciesOf(fields, owner, kept) });
  }
}
