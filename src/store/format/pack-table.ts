// A pack ends with its table: a JSON list of its chunks' hashes and lengths, and that list's length in four bytes.
import * as z from "zod";
import { MAX_PACKED_CHUNK_BYTES } from "./chunk.ts";
import { parseAs } from "./json.ts";

export const TABLE_LENGTH_BYTES = 4;

export type TableEntry = [id: string, length: number];

const table = z.array(z.tuple([z.string(), z.int().min(1).max(MAX_PACKED_CHUNK_BYTES)]));

export function encodeTable(entries: TableEntry[]): Buffer {
  const list = Buffer.from(JSON.stringify(entries));
  const length = Buffer.alloc(TABLE_LENGTH_BYTES);
  length.writeUInt32LE(list.length);
  return Buffer.concat([list, length]);
}

export function parseTable(list: Buffer): TableEntry[] | undefined {
  return parseAs(table, list.toString());
}
