import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { DEFAULT_LIMITS } from "../../src/fbc/limits.ts";
import { inflateBlocksSync } from "../../src/store/format/deflate.ts";
import { packTar } from "../../src/store/format/tar.ts";
import { deliveryOf } from "../../src/store/write/delivery.ts";
import { directoryEntries } from "../../src/unpack/sources/local/directory.ts";
import { readCatalog } from "../../src/fbc/pipeline/catalog.ts";
import { writeRevision } from "../../src/store/write/revision.ts";
import { digestOf, temporaryDirectory } from "./catalogs.ts";
import { untar } from "./untar.ts";

let scratch;

export function pipelineOptions({ limits, ...rest } = {}) {
  scratch ??= temporaryDirectory();
  const worker = new URL("../../dist/parse-worker.cjs", import.meta.url);
  const [signal, cache] = [new AbortController().signal, { version: "test", known: new Map() }];
  return { scratch, worker, signal, cache, limits: { ...DEFAULT_LIMITS, ...limits }, ...rest };
}

export async function* streamOf(items) {
  yield* items;
}

/** A file entry that arrives in these chunks. */
export function file(path, ...chunks) {
  return { kind: "file", path, content: streamOf(chunks.map((chunk) => Buffer.from(chunk))) };
}

export function jsonLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export const tarOf = (catalog, hints = [], held = new Set()) => packTar(deliveryOf(catalog, hints, held));

/**
 * Runs the pipeline on a list or a stream of entries. Adds the `text`, the `archive` that a Job would deliver, its
 * `manifest`, the `files` that this names, and the `summary` that the server would note.
 */
export async function unpack(entries, { hints = [], ...options } = {}) {
  const catalog = await writeRevision(streamOf(entries), pipelineOptions(options));
  try {
    const text = (await buffer(catalog.records())).toString();
    const archive = await buffer(tarOf(catalog, hints));
    const chunks = await untar(archive);
    const manifest = JSON.parse(chunks.get("manifest.json"));
    const contentOf = (refs) => Buffer.concat(refs.map(([id, bytes]) => inflateBlocksSync(chunks.get(id), bytes)));
    const files = Object.fromEntries(Object.entries(manifest.files).map(([name, refs]) => [name, contentOf(refs)]));
    const summary = { ...manifest.result.revision, digest: digestOf(text), bytes: Buffer.byteLength(text) };
    return { ...catalog, text, archive, files, manifest, summary };
  } finally {
    await catalog.dispose();
  }
}

/** For large catalogs: the `findings`, `graphs` and `digest` alone, with no archive. */
export async function checkDirectory(directory, filter) {
  const options = pipelineOptions({ filter, cache: undefined });
  const catalog = await readCatalog(directoryEntries(directory, options.signal), options);
  try {
    const hash = createHash("sha256");
    for await (const chunk of catalog.records()) hash.update(chunk);
    return { ...catalog, digest: `sha256:${hash.digest("hex")}` };
  } finally {
    await catalog.dispose();
  }
}

export function unpackRecords(records, options) {
  return unpack([file("catalog.json", jsonLines(records))], options);
}
