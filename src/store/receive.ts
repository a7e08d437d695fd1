import { createReadStream } from "node:fs";
import { join } from "node:path";
import { type Readable, type TransformOptions, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, type ZlibOptions } from "node:zlib";
import * as z from "zod";
import { codeOf, messageOf } from "../api/failure.ts";
import { describeIssues } from "../api/fields.ts";
import {
  ARCHIVE_FILES,
  type ArchiveFile,
  MANIFEST_FILE,
  type Manifest,
  manifest as manifestSchema,
} from "./archive.ts";
import { BadArchive, oversized } from "./bad-archive.ts";
import { releaseInflated } from "./buffers.ts";
import { type Append, writeMeasured } from "./incoming-file.ts";
import { RECORDS_FILE } from "./layout.ts";
import { linesOf } from "../runtime/lines.ts";
import type { Measure } from "./measure.ts";
import { filesOf } from "./untar.ts";

const BATCH_BYTES = 256 * 1024;
const GUNZIP_CHUNK_BYTES = 1024 * 1024;

/** Writes an archive's files into `folder` and verifies them. It never destroys `archive`, whose sender awaits a reply. */
export async function receiveArchive(archive: Readable, folder: string, maxBytes: number): Promise<Manifest> {
  const measures = new Map<string, Measure>();
  const manifestChunks: Buffer[] = [];
  for await (const { name, chunks } of filesOf(archive, maxBytes)) {
    const measure = await writeMeasured(join(folder, name), async (append) => {
      if (name === "records.jsonl.gz") {
        measures.set(RECORDS_FILE, await writeRecords(copied(chunks, append), folder, maxBytes));
        return;
      }
      for await (const chunk of copied(chunks, append)) if (name === MANIFEST_FILE) manifestChunks.push(chunk);
    });
    measures.set(name, measure);
  }
  const manifest = parseManifest(Buffer.concat(manifestChunks).toString());
  for (const [name, expected] of promisedFiles(manifest)) {
    const actual = measures.get(name);
    if (actual?.digest !== expected.digest || actual.bytes !== expected.bytes) {
      throw new BadArchive("mismatch", `${name} does not have the size and digest that the manifest gives`);
    }
  }
  await checkIndex(folder, manifest.revision.bytes);
  return manifest;
}

/** What each file of a revision must measure. */
export function promisedFiles({ revision, files }: Manifest): [ArchiveFile | typeof RECORDS_FILE, Measure][] {
  return [...ARCHIVE_FILES.map((name): [ArchiveFile, Measure] => [name, files[name]]), [RECORDS_FILE, revision]];
}

export function parseManifest(text: string): Manifest {
  const parsed = manifestSchema.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
  throw new BadArchive("malformed", `${MANIFEST_FILE} is not valid: ${describeIssues(parsed.error)}`);
}

async function* copied(chunks: AsyncIterable<Buffer>, append: Append): AsyncGenerator<Buffer> {
  for await (const chunk of batched(chunks)) {
    await append(chunk);
    yield chunk;
  }
}

/** TLS delivers 16 KiB at a time, and each chunk costs a trip to the thread pool for the disk and another for zlib. */
async function* batched(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    batch.push(chunk);
    bytes += chunk.length;
    if (bytes < BATCH_BYTES) continue;
    yield Buffer.concat(batch);
    batch = [];
    bytes = 0;
  }
  if (bytes > 0) yield Buffer.concat(batch);
}

function writeRecords(gzipped: AsyncIterable<Buffer>, folder: string, maxBytes: number): Promise<Measure> {
  return writeMeasured(join(folder, RECORDS_FILE), async (append) => {
    let bytes = 0;
    const file = new Writable({
      highWaterMark: 4 * GUNZIP_CHUNK_BYTES,
      write(chunk: Buffer, _encoding, done) {
        bytes += chunk.length;
        if (bytes > maxBytes) done(oversized(maxBytes));
        else
          append(chunk)
            .then(() => releaseInflated(chunk))
            .then(() => done(), done);
      },
    });
    // With input waiting and room for output, zlib works while this thread receives and hashes.
    const options: ZlibOptions & TransformOptions = {
      chunkSize: GUNZIP_CHUNK_BYTES,
      writableHighWaterMark: 4 * BATCH_BYTES,
    };
    const gunzip = createGunzip(options);
    let size = 0;
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of gzipped) {
        size += chunk.length;
        yield chunk;
      }
    }
    await pipeline(counted(), gunzip, file).catch((error: unknown) => {
      if (!codeOf(error)?.startsWith("Z_")) throw error;
      throw new BadArchive("malformed", `the records are not valid gzip: ${messageOf(error)}`);
    });
    // zlib ignores padding, which readers would be sent and stricter decoders refuse.
    if (gunzip.bytesWritten !== size)
      throw new BadArchive("malformed", "the gzipped records have bytes after their end");
  });
}

const indexEntry = z.tuple([z.string(), z.string(), z.string(), z.int(), z.int().min(1)]);

/** Queries trust the index, so its ranges must cover the records exactly. */
async function checkIndex(folder: string, recordBytes: number): Promise<void> {
  const wrong = new BadArchive("malformed", "index.jsonl does not describe the records");
  let end = 0;
  for await (const line of linesOf(createReadStream(join(folder, "index.jsonl")))) {
    const entry = indexEntry.safeParse(parseJson(line)).data;
    if (entry?.[3] !== end) throw wrong;
    end += entry[4];
  }
  if (end !== recordBytes) throw wrong;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
