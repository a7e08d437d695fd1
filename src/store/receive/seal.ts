import * as z from "zod";
import { linesOf } from "../../runtime/lines.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { isDamage } from "../disk/files.ts";
import { bytesOf, type ChunkRef, FILES, idsOf } from "../format/contents.ts";
import { joinChecksums } from "../format/deflate.ts";
import { parseAs } from "../format/json.ts";
import type { Delivered, Manifest } from "../format/manifest.ts";
import { BadArchive, MissingChunks, oversized } from "./bad-archive.ts";
import type { RecordHasher } from "./digests.ts";
import { inflated, reread } from "./inflate.ts";

const indexLine = z.tuple([z.string(), z.string(), z.string(), z.int().min(1), z.int().min(1), z.uint32()]);

interface Parts {
  chunks: ChunkStore;
  hasher: RecordHasher;
  /** The Job that delivers. */
  job: string | undefined;
  verifyChunks(): Promise<void>;
}

/** Makes a manifest of a delivery's, once every chunk that it names has been read and found fit for readers. */
export async function seal(delivered: Delivered, maxBytes: number, parts: Parts): Promise<Manifest> {
  const { files, versions } = delivered;
  const { chunks, hasher, job } = parts;
  const requireChunks = (): void => {
    const missing = idsOf(files).filter((id) => !chunks.has(id));
    if (missing.length > 0) throw new MissingChunks([...new Set(missing)]);
  };
  requireChunks();
  if (FILES.some((name) => bytesOf(files[name]) > maxBytes)) throw oversized(maxBytes);
  try {
    // The hasher may have seen these long ago.
    const older = files.records.filter(([id]) => !job || chunks.locate(id).pack.job !== job);
    const [digests] = await Promise.all([hasher.digestsOf(files.records), reread(older, chunks)]);
    await checkIndex(files.index, chunks, { ...digests, length: bytesOf(files.records) });
    for await (const _ of inflated([files.packages, files.graphs, files.findings, files.notes].flat(), chunks));
    return { format: 2, versions, files, ...digests };
  } catch (error) {
    if (!isDamage(error)) throw error;
    // The sender can replace what was damaged here.
    await parts.verifyChunks();
    requireChunks();
    throw error;
  }
}

/** Queries trust the index, so it must cover the records exactly. */
async function checkIndex(
  index: ChunkRef[],
  chunks: ChunkStore,
  records: { crc: number; length: number; packedBytes: number },
): Promise<void> {
  const wrong = new BadArchive("malformed", "the index does not describe the records");
  let [sum, packedBytes] = [{ crc: 0, length: 0 }, 0];
  for await (const line of linesOfChunks(index, chunks)) {
    const entry = parseAs(indexLine, line);
    if (!entry) throw wrong;
    sum = joinChecksums([sum, { length: entry[3], crc: entry[5] }]);
    packedBytes += entry[4];
  }
  if (sum.crc !== records.crc || sum.length !== records.length || packedBytes !== records.packedBytes) throw wrong;
}

export function linesOfChunks(refs: ChunkRef[], chunks: ChunkStore): AsyncGenerator<string> {
  async function* text(): AsyncGenerator<Buffer> {
    for await (const { plain } of inflated(refs, chunks)) yield plain;
  }
  return linesOf(text());
}
