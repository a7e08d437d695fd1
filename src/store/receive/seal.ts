import { createHash, type Hash } from "node:crypto";
import { promisify } from "node:util";
import { crc32, inflateRaw } from "node:zlib";
import * as z from "zod";
import { codeOf, messageOf } from "../../api/failure.ts";
import { GZIP_HEADER, gzipTrailer, inflateOptions, joinChecksums, LAST_BLOCK, release } from "../format/deflate.ts";
import { hashOf } from "../../runtime/hash.ts";
import { linesOf } from "../../runtime/lines.ts";
import { BadArchive, oversized } from "./bad-archive.ts";
import type { ChunkStore } from "../disk/chunk-store.ts";
import { bytesOf, type ChunkRef, type Contents, FILES } from "../format/contents.ts";
import { layerFrame } from "../format/image.ts";
import type { Digests, Manifest } from "../format/manifest.ts";
import { parseJson } from "../disk/pack.ts";
import { readAhead } from "../read/read-ahead.ts";

const CHUNKS_AT_ONCE = 6;
const LAST_BLOCK_AND_MORE = Buffer.concat([LAST_BLOCK, Buffer.alloc(1)]);

const indexLine = z.tuple([z.string(), z.string(), z.string(), z.int().min(1), z.int().min(1), z.uint32()]);

/** Measures revisions from the stored chunks, so that no digest is taken on trust. It parses no record. */
export class Sealer {
  readonly #chunks: ChunkStore;
  #ahead: { key: string; digests: Promise<Digests | undefined> } | undefined;

  constructor(chunks: ChunkStore) {
    this.#chunks = chunks;
  }

  /** Starts on the records while their Job is still making the other files. A fault is left for `seal` to find. */
  async prepare(records: ChunkRef[], maxBytes: number): Promise<void> {
    if (bytesOf(records) > maxBytes) throw oversized(maxBytes);
    const earlier = this.#ahead?.digests ?? Promise.resolve();
    const digests = earlier.then(() => digestsOf(records, this.#chunks)).catch(() => undefined);
    this.#ahead = { key: hashOf(records), digests };
    await earlier;
  }

  async seal(files: Contents, maxBytes: number): Promise<Manifest> {
    if (FILES.some((name) => bytesOf(files[name]) > maxBytes)) throw oversized(maxBytes);
    const prepared = this.#ahead?.key === hashOf(files.records) ? await this.#ahead.digests : undefined;
    const digests = prepared ?? (await digestsOf(files.records, this.#chunks));
    await checkIndex(files.index, this.#chunks, { ...digests, length: bytesOf(files.records) });
    // Each chunk is checked as it is inflated.
    for await (const _ of inflated([files.packages, files.graphs, files.findings, files.notes].flat(), this.#chunks));
    return { format: 2, files, ...digests };
  }
}

async function digestsOf(refs: ChunkRef[], chunks: ChunkStore): Promise<Digests> {
  const length = bytesOf(refs);
  const frame = layerFrame(length);
  const [records, tar, gzip, layer] = [
    sha256(),
    sha256().update(frame.tarHead),
    sha256().update(GZIP_HEADER),
    sha256().update(frame.head),
  ];
  let [crc, packedBytes] = [0, 0];
  for await (const { data, plain } of inflated(refs, chunks)) {
    for (const hash of [records, tar]) hash.update(plain);
    for (const hash of [gzip, layer]) hash.update(data);
    crc = crc32(plain, crc);
    packedBytes += data.length;
  }
  return {
    digest: digestOf(records),
    crc,
    packedBytes,
    gzipDigest: digestOf(gzip.update(gzipTrailer([{ crc, length }]))),
    layerDigest: digestOf(layer.update(frame.tail(crc))),
    layerDiffId: digestOf(tar.update(frame.tarTail)),
  };
}

async function* inflated(refs: ChunkRef[], chunks: ChunkStore): AsyncGenerator<{ data: Buffer; plain: Buffer }> {
  const load = async ([id, bytes]: ChunkRef): Promise<{ data: Buffer; plain: Buffer }> => {
    const data = await chunks.read(id);
    return { data, plain: await inflateJoinable(data, bytes) };
  };
  for await (const chunk of readAhead(refs, load, CHUNKS_AT_ONCE)) {
    yield chunk;
    release(chunk.plain);
    release(chunk.data);
  }
}

/** Readers get chunks joined to others, so a chunk must end just where a last block would begin. */
async function inflateJoinable(data: Buffer, bytes: number): Promise<Buffer> {
  const input = Buffer.concat([data, LAST_BLOCK_AND_MORE]);
  const answer: unknown = await promisify(inflateRaw)(input, { ...inflateOptions(bytes), info: true }).catch(
    (error: unknown) => {
      if (!/^Z_|^ERR_BUFFER_TOO_LARGE/.test(codeOf(error) ?? "")) throw error;
      throw new BadArchive("malformed", `a chunk does not inflate to its size: ${messageOf(error)}`);
    },
  );
  const { buffer, engine } = answer as { buffer: Buffer; engine: { bytesWritten: number } };
  release(input);
  if (engine.bytesWritten !== data.length + LAST_BLOCK.length)
    throw new BadArchive("malformed", "a chunk cannot be joined to others");
  if (buffer.length !== bytes)
    throw new BadArchive("mismatch", "a chunk does not have the size that the manifest gives");
  return buffer;
}

/** Queries trust the index, so it must cover the records exactly. */
async function checkIndex(
  index: ChunkRef[],
  chunks: ChunkStore,
  records: { crc: number; length: number; packedBytes: number },
): Promise<void> {
  const wrong = new BadArchive("malformed", "the index does not describe the records");
  async function* text(): AsyncGenerator<Buffer> {
    for await (const { plain } of inflated(index, chunks)) yield plain;
  }
  let [sum, packedBytes] = [{ crc: 0, length: 0 }, 0];
  for await (const line of linesOf(text())) {
    const entry = indexLine.safeParse(parseJson(line)).data;
    if (!entry) throw wrong;
    sum = joinChecksums([sum, { length: entry[3], crc: entry[5] }]);
    packedBytes += entry[4];
  }
  if (sum.crc !== records.crc || sum.length !== records.length || packedBytes !== records.packedBytes) throw wrong;
}

function sha256(): Hash {
  return createHash("sha256");
}

export function digestOf(hash: Hash): string {
  return `sha256:${hash.digest("hex")}`;
}
