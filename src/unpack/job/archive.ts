import { Readable } from "node:stream";
import type { PackageSummary } from "../../api/content.ts";
import { MAX_HINTS } from "../../api/status.ts";
import { firstFindings, isError } from "../../fbc/findings.ts";
import { summarise } from "../../fbc/summary.ts";
import { ARCHIVE_FILES, type ArchiveFile, type IndexEntry, MANIFEST_FILE, type Manifest } from "../../store/archive.ts";
import { type Measure, Meter } from "../../store/measure.ts";
import { type Chunks, packFiles } from "../../store/send.ts";
import { notesOf, type SpooledCatalog } from "../../fbc/pipeline/catalog.ts";
import { gzipped } from "./gzip.ts";
import type { Extent } from "../../fbc/pipeline/spool.ts";

const CHUNK_CHARACTERS = 2 ** 18;

/** The tar that a store takes. It is made as it is read, so compressing overlaps with the store's work. */
export function packArchive(catalog: SpooledCatalog, hints: Iterable<string>): Readable {
  return Readable.from(packFiles(filesOf(catalog, hints)), { objectMode: false });
}

function* filesOf(catalog: SpooledCatalog, hints: Iterable<string>): Generator<[string, Chunks]> {
  const records = new Meter();
  const contents: Record<ArchiveFile, Chunks> = {
    "records.jsonl.gz": gzipped(metered(catalog.spool.chunks(catalog.segments), records)),
    "index.jsonl": asLines(indexOf(catalog)),
    "packages.jsonl": asLines(summariesOf(catalog)),
    "graphs.jsonl": asLines(catalog.graphs),
    "findings.jsonl": asLines(catalog.findings),
  };
  const files: Record<string, Measure> = {};
  for (const name of ARCHIVE_FILES) {
    const meter = new Meter();
    yield [name, metered(contents[name], meter)];
    files[name] = meter.finish();
  }
  const manifest: Manifest = {
    format: 1,
    revision: revisionOf(catalog, records.finish()),
    files: files as Manifest["files"],
    hints: [...hints].slice(0, MAX_HINTS),
  };
  yield [MANIFEST_FILE, [Buffer.from(JSON.stringify(manifest))]];
}

function revisionOf({ findings, graphs }: SpooledCatalog, records: Measure): Manifest["revision"] {
  return {
    ...records,
    packages: graphs.length,
    bundles: graphs.reduce((sum, { bundles }) => sum + bundles.length, 0),
    findings: findings.filter(isError).length,
    firstFindings: firstFindings(findings.filter(isError)),
    warnings: firstFindings(findings.filter((finding) => !isError(finding))),
  };
}

async function* metered(chunks: Chunks, meter: Meter): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    meter.add(chunk);
    yield chunk;
  }
}

function* asLines(values: Iterable<unknown>): Generator<Buffer> {
  let lines = "";
  for (const value of values) {
    lines += `${JSON.stringify(value)}\n`;
    if (lines.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(lines);
    lines = "";
  }
  if (lines) yield Buffer.from(lines);
}

function* indexOf({ spool, segments }: SpooledCatalog): Generator<IndexEntry> {
  let offset = 0;
  for (const segment of segments) {
    for (const record of notesOf(spool, segment).records) {
      yield [record.schema, record.package, record.name, offset, record.length];
      offset += record.length;
    }
  }
}

function* summariesOf({ spool, packages }: SpooledCatalog): Generator<PackageSummary> {
  const read = (extent: Extent | undefined): unknown => extent && JSON.parse(spool.read(extent).toString());
  for (const { graph, record, defaultHead } of packages) yield summarise(graph, read(record), read(defaultHead));
}
