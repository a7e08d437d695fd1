import { buffer } from "node:stream/consumers";
import { DEFAULT_LIMITS } from "../../src/fbc/limits.ts";
import { packArchive } from "../../src/unpack/job/archive.ts";
import { readCatalog } from "../../src/fbc/pipeline/catalog.ts";
import { temporaryDirectory } from "./catalogs.ts";
import { untar } from "./untar.ts";

let scratch;

export function pipelineOptions({ limits, ...rest } = {}) {
  scratch ??= temporaryDirectory();
  const worker = new URL("../../dist/parse-worker.js", import.meta.url);
  return { scratch, worker, signal: new AbortController().signal, limits: { ...DEFAULT_LIMITS, ...limits }, ...rest };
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

/** Runs the pipeline on a list or a stream of entries. Adds the `text`, and the `archive` with its `files` and `manifest`. */
export async function unpack(entries, { hints = [], ...options } = {}) {
  const catalog = await readCatalog(streamOf(entries), pipelineOptions(options));
  try {
    const text = (await buffer(catalog.records())).toString();
    const archive = await buffer(packArchive(catalog, hints));
    const files = Object.fromEntries(await untar(archive));
    return { ...catalog, text, archive, files, manifest: JSON.parse(files["manifest.json"]) };
  } finally {
    await catalog.dispose();
  }
}

export function unpackRecords(records, options) {
  return unpack([file("catalog.json", jsonLines(records))], options);
}
