import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import type { Limits } from "../fbc/limits.ts";
import type { CheckedCatalog } from "../fbc/pipeline/catalog.ts";
import { createSources } from "../unpack/table.ts";
import type { Entry } from "../fbc/pipeline/entry.ts";
import type { CatalogFlags } from "./flags/catalog.ts";
import { readFileReference } from "../unpack/file-reference.ts";
import { collectGarbageRarely } from "../runtime/garbage.ts";
import { countOf, printable } from "../runtime/wording.ts";
import type { Context } from "../unpack/unpacker.ts";
import { limitsFrom } from "./flags/limits.ts";
import { showProgress } from "./progress.ts";
import { parseSource } from "./flags/source-argument.ts";
import { installFrom, type SourceOptions } from "./flags/source.ts";

/** Reads and checks a SOURCE and hands it to `use`. Nothing is left on disk afterwards, however it ends. */
export async function withCatalog<T>(
  source: string,
  flags: CatalogFlags,
  signal: AbortSignal,
  use: (catalog: CheckedCatalog) => T | Promise<T>,
): Promise<T> {
  collectGarbageRarely();
  const scratch = await mkdtemp(join(tmpdir(), "catalog-unpacker-"));
  let catalog: CheckedCatalog | undefined;
  try {
    catalog = await readSource(source, flags, scratch, signal);
    return await use(catalog);
  } finally {
    await catalog?.dispose();
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function readSource(
  source: string,
  flags: CatalogFlags,
  scratch: string,
  signal: AbortSignal,
): Promise<CheckedCatalog> {
  const options = { limits: limitsFrom(flags), scratch, signal };
  const filter = await (await import("./filter-file.ts")).selectionOf(source, flags);
  let read = { files: 0, bytes: 0 };
  const line = (): string => `Reading: ${countOf(read.files, "file")}, ${(read.bytes / 1e6).toFixed(1)} MB`;
  const progress = showProgress(process.stderr, line);
  try {
    const [{ readCatalog }, entries] = await Promise.all([
      import("../fbc/pipeline/catalog.ts"),
      openSource(source, flags, options),
    ]);
    const worker = new URL("./parse-worker.cjs", import.meta.url);
    return await readCatalog(entries, { ...options, filter, worker, onProgress: (progress) => (read = progress) });
  } finally {
    progress.end();
  }
}

interface Room {
  limits: Limits;
  scratch: string;
  signal: AbortSignal;
}

export function contextOf(options: SourceOptions, { limits, scratch, signal }: Room): Context {
  const { env } = process;
  const log = pino({ level: "warn" }, { write: (line) => void process.stderr.write(warningOf(line)) });
  return { install: installFrom(options, limits, env), env, read: readFileReference, scratch, log, signal };
}

export async function openSource(argument: string, options: SourceOptions, room: Room): Promise<AsyncIterable<Entry>> {
  const context = { ...contextOf(options, room), hints: new Set<string>() };
  const sources = createSources();
  return sources.entries(await sources.resolve(parseSource(argument, options), undefined, context), context);
}

function warningOf(logLine: string): string {
  return `warning: ${printable((JSON.parse(logLine) as { msg: string }).msg)}\n`;
}
