import type { Readable } from "node:stream";
import { describeIssues } from "../api/fields.ts";
import { chunkId, MAX_CHUNK_BYTES } from "../fbc/pipeline/chunks.ts";
import { BadArchive } from "./bad-archive.ts";
import type { ChunkStore } from "./chunk-store.ts";
import { MANIFEST_ENTRY } from "./contents.ts";
import { type Delivered, delivered } from "./manifest.ts";
import { parseJson } from "./pack.ts";
import type { TarEntry } from "./tar.ts";
import { entriesOf } from "./untar.ts";

/** Room for a chunk for each of the most files that a catalog may have. */
export const MAX_MANIFEST_BYTES = 32 * 2 ** 20;
/** Tiny records grow a little when each is compressed by itself. */
const MAX_PACKED_CHUNK_BYTES = 3 * MAX_CHUNK_BYTES;

/** Stores the chunks of a delivery, all or none, and gives its manifest if it has one. */
export async function receiveChunks(
  archive: Readable,
  chunks: ChunkStore,
  { maxBytes, job }: { maxBytes: number; job?: string },
): Promise<Delivered | undefined> {
  let manifest: Delivered | undefined;
  const maxBytesOf = (name: string): number => (name === MANIFEST_ENTRY ? MAX_MANIFEST_BYTES : MAX_PACKED_CHUNK_BYTES);
  async function* checked(): AsyncGenerator<TarEntry> {
    for await (const [name, content] of entriesOf(archive, maxBytes, maxBytesOf)) {
      if (manifest) throw new BadArchive("malformed", `nothing may follow ${MANIFEST_ENTRY}`);
      if (name === MANIFEST_ENTRY) manifest = parseDelivered(content.toString());
      else if (content.length === 0 || chunkId(content) !== name)
        throw new BadArchive("mismatch", "an entry is not a chunk under its hash");
      else if (!chunks.has(name)) yield [name, content];
    }
  }
  await chunks.add(checked(), job);
  return manifest;
}

export function parseDelivered(text: string): Delivered {
  const parsed = delivered.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
  throw new BadArchive("malformed", `${MANIFEST_ENTRY} is not valid: ${describeIssues(parsed.error)}`);
}
