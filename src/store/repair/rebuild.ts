// Makes the files beside a revision's records again. The records keep their chunks, on which the image's digest rests.
import type { Readable } from "node:stream";
import type { Logger } from "pino";
import { reportOf } from "../../api/failure.ts";
import { backoffMs } from "../../runtime/backoff.ts";
import { Turns } from "../../runtime/turns.ts";
import type { CatalogStore } from "../catalog-store.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { MAX_CHUNK_BYTES } from "../format/chunk.ts";
import { type ChunkRef, FILES, type IndexLine } from "../format/contents.ts";
import { nextBlockEnd, release } from "../format/deflate.ts";
import type { Delivered } from "../format/manifest.ts";
import { nameOf, type RevisionId } from "../format/revision-id.ts";
import type { TarEntry } from "../format/tar.ts";
import type { StoredRevision } from "../read/stored-revision.ts";
import { acceptOnly, BadArchive } from "../receive/bad-archive.ts";
import { inflateExactly } from "../receive/inflate.ts";
import { linesOfChunks } from "../receive/seal.ts";
import { packLines } from "../write/chunks.ts";

const RETRIES = { firstMs: 2000, longestMs: 10 * 60_000 };

/** Makes a delivery of canonical records. It parses them, which the serving process itself never does. */
export type Repack = <T>(
  records: AsyncIterable<Buffer>,
  chunks: "all" | "derived",
  use: (delivery: Readable) => Promise<T>,
) => Promise<T>;

/** One at a time, since each takes a process. Callers that want the same revision share one. */
export class Rebuilds {
  readonly #repack: Repack;
  readonly #log: Logger;
  readonly #running = new Map<string, Promise<boolean>>();
  readonly #retries = new WeakMap<StoredRevision, { at: number; failures: number }>();
  readonly #turns = new Turns();

  constructor(repack: Repack, log: Logger) {
    this.#repack = repack;
    this.#log = log;
  }

  run(catalog: CatalogStore, id: RevisionId): Promise<boolean> {
    const name = nameOf(id);
    const shared = this.#running.get(name);
    if (shared) return shared;
    const run = this.#turns.take(() => this.#attempt(catalog, id)).finally(() => this.#running.delete(name));
    this.#running.set(name, run);
    return run;
  }

  async #attempt(catalog: CatalogStore, id: RevisionId): Promise<boolean> {
    const revision = await catalog.open(id);
    if (!revision || revision.isWhole) return revision !== undefined;
    const { at = 0, failures = 0 } = this.#retries.get(revision) ?? {};
    if (performance.now() < at) return false;
    try {
      const amend = (made: Delivered): Promise<Delivered> => withSoundFiles(made, revision);
      const delivery = { maxBytes: Number.POSITIVE_INFINITY, amend, accept: acceptOnly(id) };
      await this.#repack(revision.read("records"), "derived", async (archive) => {
        if (!(await catalog.receive(archive, delivery))) throw new BadArchive("malformed", "it has no manifest");
      });
      this.#log.info(id, "rebuilt a revision from its records");
      return true;
    } catch (error) {
      this.#retries.set(revision, { at: performance.now() + backoffMs(failures + 1, RETRIES), failures: failures + 1 });
      this.#log.warn({ ...id, cause: reportOf(error).message }, "cannot rebuild a revision for now");
      return false;
    }
  }
}

/** What is sound stays, not least because findings name the source's files, which the records alone cannot tell. */
async function withSoundFiles(made: Delivered, revision: StoredRevision): Promise<Delivered> {
  const { chunks, manifest } = revision;
  const files = { ...made.files, notes: [] as ChunkRef[] };
  for (const file of FILES) if (revision.has(file)) files[file] = manifest.files[file];
  if (!revision.has("index")) files.index = await addLines(chunks, remeasured(made.files.index, files.records, chunks));
  return { ...made, files };
}

/** During a delivery, which keeps the chunks from being pruned. */
export async function addLines(chunks: ChunkStore, lines: AsyncIterable<string>): Promise<ChunkRef[]> {
  const refs: ChunkRef[] = [];
  async function* entries(): AsyncGenerator<TarEntry> {
    for await (const { id, bytes, data } of packLines(lines)) {
      refs.push([id, bytes]);
      if (!chunks.has(id)) yield [id, data];
    }
  }
  await chunks.add(entries());
  return refs;
}

/** The index with the compressed lengths that its records have in these chunks, which another zlib may have made. */
async function* remeasured(index: ChunkRef[], records: ChunkRef[], chunks: ChunkStore): AsyncGenerator<string> {
  const ids = records.map(([id]) => id).values();
  let rest: Buffer = Buffer.alloc(0);
  for await (const text of linesOfChunks(index, chunks)) {
    const [schema, owner, name, length, , crc]: IndexLine = JSON.parse(text);
    let packed = 0;
    for (let left = length; left > 0; left -= MAX_CHUNK_BYTES) {
      if (rest.length === 0) rest = await chunks.read(ids.next().value ?? "");
      const end = endOfBlocks(rest, Math.min(left, MAX_CHUNK_BYTES));
      rest = rest.subarray(end);
      packed += end;
    }
    yield JSON.stringify([schema, owner, name, length, packed, crc] satisfies IndexLine);
  }
}

/** Where the blocks end that inflate to so many bytes. */
function endOfBlocks(blocks: Buffer, bytes: number): number {
  for (let end = nextBlockEnd(blocks, 0); end; end = nextBlockEnd(blocks, end)) {
    try {
      release(inflateExactly(blocks.subarray(0, end), bytes));
      return end;
    } catch (error) {
      if (!(error instanceof BadArchive)) throw error;
    }
  }
  throw new Error("a record was not compressed by itself");
}
