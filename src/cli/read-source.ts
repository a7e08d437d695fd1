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
import { printable } from "../runtime/printable.ts";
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
  const progress = showProgress(process.stderr);
  try {
    const [{ readCatalog }, entries] = await Promise.all([
      import("../fbc/pipeline/catalog.ts"),
      openSource(source, flags, options),
    ]);
    const worker = new URL("./parse-worker.cjs", import.meta.url);
    return await readCatalog(entries, { ...options, filter, worker, onProgress: progress.update });
  } finally {
    progress.end();
  }
}

export async function openSource(
  argument: string,
  options: SourceOptions,
  { limits, scratch, signal }: { limits: Limits; scratch: string; signal: AbortSignal },
): Promise<AsyncIterable<Entry>> {
  const { env } = process;
  const install = installFrom(options, limits, env);
  const log = pino({ level: "warn" }, { write: (line) => void process.stderr.write(warningOf(line)) });
  const context = { install, env, read: readFileReference, scratch, log, signal, hints: new Set<string>() };
  const sources = createSources();
  return sources.entries(await sources.resolve(parseSource(argument, options), undefined, context), context);
}

function warningOf(logLine: string): string {
  return `warning: ${printable((JSON.parse(logLine) as { msg: string }).msg)}\n`;
}
