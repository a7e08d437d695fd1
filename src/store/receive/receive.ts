import type { Readable } from "node:stream";
import type * as z from "zod";
import { describeIssues } from "../../api/fields.ts";
import { chunkId, MAX_PACKED_CHUNK_BYTES } from "../format/chunk.ts";
import { BadArchive } from "./bad-archive.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { type ChunkRef, MANIFEST_ENTRY, RECORDS_ENTRY, RECORDS_FOLDER } from "../format/contents.ts";
import { chunkRefs, type Delivered, delivered } from "../format/manifest.ts";
import { parseJson } from "../format/json.ts";
import type { TarEntry } from "../format/tar.ts";
import { entriesOf } from "./untar.ts";

/** Room for a chunk for each of the most files that a catalog may have. */
export const MAX_MANIFEST_BYTES = 32 * 2 ** 20;

const LAST_ENTRIES = new Set([MANIFEST_ENTRY, RECORDS_ENTRY]);

interface Options {
  maxBytes: number;
  job?: string;
  /** Hears of each chunk that is probably the next of the records. Its data is valid until the promise settles. */
  onRecords?: (id: string, data: Buffer) => Promise<void>;
}

/** Stores the chunks of a delivery, all or none, and gives what follows them. */
export async function receiveChunks(
  archive: Readable,
  chunks: ChunkStore,
  { maxBytes, job, onRecords }: Options,
): Promise<{ manifest?: Delivered; records?: ChunkRef[] }> {
  let manifest: Delivered | undefined;
  let records: ChunkRef[] | undefined;
  const maxBytesOf = (name: string): number => (LAST_ENTRIES.has(name) ? MAX_MANIFEST_BYTES : MAX_PACKED_CHUNK_BYTES);
  async function* checked(): AsyncGenerator<TarEntry> {
    for await (const [name, content] of entriesOf(archive, maxBytes, maxBytesOf)) {
      if (manifest || records)
        throw new BadArchive("malformed", `nothing may follow ${manifest ? MANIFEST_ENTRY : RECORDS_ENTRY}`);
      if (name === MANIFEST_ENTRY) manifest = parseDelivered(content.toString());
      else if (name === RECORDS_ENTRY) records = parseEntry(name, chunkRefs, content.toString());
      else {
        const id = chunkId(content);
        if (content.length === 0 || (name !== id && name !== RECORDS_FOLDER + id))
          throw new BadArchive("mismatch", "an entry is not a chunk under its hash");
        if (name !== id) await onRecords?.(id, content);
        if (!chunks.has(id)) yield [id, content];
      }
    }
  }
  await chunks.add(checked(), job);
  return { manifest, records };
}

export function parseDelivered(text: string): Delivered {
  return parseEntry(MANIFEST_ENTRY, delivered, text);
}

function parseEntry<Value>(name: string, schema: z.ZodType<Value>, text: string): Value {
  const parsed = schema.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
  throw new BadArchive("malformed", `${name} is not valid: ${describeIssues(parsed.error)}`);
}
