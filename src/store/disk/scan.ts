// Finds the sound chunks in a pack's file.
import { createHash } from "node:crypto";
import { chunkId, chunkIdOf, MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import { nextBlockEnd, release } from "../format/deflate.ts";
import { parseTable, TABLE_LENGTH_BYTES, type TableEntry } from "../format/pack-table.ts";
import type { ByteRange } from "../format/range.ts";
import { ignoringDamage, readAt } from "./files.ts";
import { type Checks, checksOf } from "./check.ts";

/** More than a table can take, so that a damaged length is not believed. */
const MAX_TABLE_BYTES = 32 * 2 ** 20;

export interface Found extends ByteRange {
  id: string;
  checks: Checks;
}

/** Goes by the table. Where that or a chunk is damaged, it salvages what is `wanted`, or what the table still names. */
export async function scanPack(
  path: string,
  size: number,
  wanted: () => ReadonlySet<string>,
): Promise<{ found: Found[]; isDamaged: boolean }> {
  const table = await readTable(path, size).catch(ignoringDamage);
  const found: Found[] = [];
  const buffer = Buffer.allocUnsafeSlow(MAX_PACKED_CHUNK_BYTES);
  let offset = 0;
  for (const [id, length] of table?.entries ?? []) {
    const data = await readAt(path, buffer.subarray(0, length), offset).catch(ignoringDamage);
    if (data && chunkId(data) === id) found.push({ id, offset, length, checks: checksOf(data) });
    offset += length;
  }
  const isDamaged = offset !== table?.offset || found.length < table.entries.length;
  if (isDamaged) {
    const ids = new Set([...wanted(), ...(await hashesAtEnd(path, size, buffer))]);
    for (const gap of gapsBetween(found, size)) for await (const it of salvage(path, gap, ids, buffer)) found.push(it);
  }
  release(buffer);
  return { found, isDamaged };
}

/** Knowing the unused chunks too saves a search through each of their records. */
async function hashesAtEnd(path: string, size: number, buffer: Buffer): Promise<string[]> {
  const length = Math.min(size, buffer.length);
  const end = await readAt(path, buffer.subarray(0, length), size - length).catch(ignoringDamage);
  return end?.toString("latin1").match(/(?<=")[0-9a-f]{32}(?=")/g) ?? [];
}

async function readTable(path: string, size: number): Promise<{ entries: TableEntry[]; offset: number } | undefined> {
  const end = size - TABLE_LENGTH_BYTES;
  if (end < 0) return undefined;
  const length = (await readAt(path, Buffer.alloc(TABLE_LENGTH_BYTES), end)).readUInt32LE();
  if (length > Math.min(end, MAX_TABLE_BYTES)) return undefined;
  const entries = parseTable(await readAt(path, Buffer.allocUnsafe(length), end - length));
  return entries && { entries, offset: end - length };
}

function gapsBetween(found: Found[], size: number): ByteRange[] {
  const starts = [0, ...found.map(({ offset, length }) => offset + length)];
  return starts
    .map((offset, index) => ({ offset, length: (found[index]?.offset ?? size) - offset }))
    .filter(({ length }) => length > 0);
}

/**
 * A chunk ends where a deflate block does, so each such place is tried until a hash fits. One chunk may be the
 * beginning of another, and so the search goes on from the end of every fit.
 */
async function* salvage(path: string, gap: ByteRange, ids: ReadonlySet<string>, buffer: Buffer): AsyncGenerator<Found> {
  const gapEnd = gap.offset + gap.length;
  const starts = new Set([gap.offset]);
  let furthest = gap.offset;
  for (const offset of starts) {
    const window = buffer.subarray(0, Math.min(buffer.length, gapEnd - offset));
    if (!(await readAt(path, window, offset).catch(ignoringDamage))) window.fill(0);
    const hash = createHash("sha256");
    for (let at = 0, end = nextBlockEnd(window, 0); end; at = end, end = nextBlockEnd(window, end)) {
      const id = chunkIdOf(hash.update(window.subarray(at, end)).copy());
      if (!ids.has(id)) continue;
      yield { id, offset, length: end, checks: checksOf(window.subarray(0, end)) };
      starts.add(offset + end);
      furthest = Math.max(furthest, offset + end);
    }
    if (furthest !== offset || offset === gapEnd) continue;
    furthest += nextBlockEnd(window, 0) ?? window.length;
    starts.add(furthest);
  }
}
