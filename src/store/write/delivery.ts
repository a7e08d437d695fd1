import { MAX_HINTS } from "../../api/status.ts";
import { firstFindings, isError } from "../../fbc/check/findings.ts";
import { packLines } from "./chunks.ts";
import type { SpooledChunk } from "./record-chunks.ts";
import type { WrittenRevision } from "./revision.ts";
import { type Contents, FILES, type FileName, type IndexLine, MANIFEST_ENTRY, VERSIONS } from "../format/contents.ts";
import type { Delivered } from "../format/manifest.ts";
import type { TarEntry } from "../format/tar.ts";

/** The chunks of a catalog that are not `held` already, and then its manifest. */
export async function* deliveryOf(
  catalog: WrittenRevision,
  hints: Iterable<string>,
  held: ReadonlySet<string>,
): AsyncGenerator<TarEntry> {
  await catalog.chunks.complete(catalog.served, catalog.runs, (id) => !held.has(id));
  const lines: Record<Exclude<FileName, "records">, Iterable<string>> = {
    index: indexOf(catalog),
    packages: catalog.summaries.values(),
    graphs: asJson(catalog.graphs),
    findings: asJson(catalog.findings),
    notes: notesOf(catalog),
  };
  const files: Partial<Contents> = {};
  for (const name of FILES) {
    const refs: Contents[FileName] = [];
    for await (const chunk of name === "records" ? recordChunks(catalog) : packLines(lines[name])) {
      refs.push([chunk.id, chunk.bytes]);
      if (!held.has(chunk.id)) yield [chunk.id, "data" in chunk ? chunk.data : chunk.read()];
    }
    files[name] = refs;
  }
  const manifest = { format: 2, versions: VERSIONS, files, result: resultOf(catalog, hints) };
  yield [MANIFEST_ENTRY, Buffer.from(JSON.stringify(manifest))];
}

function resultOf({ findings, graphs }: WrittenRevision, hints: Iterable<string>): Delivered["result"] {
  const revision = {
    packages: graphs.length,
    bundles: graphs.reduce((sum, { bundles }) => sum + bundles.length, 0),
    findings: findings.filter(isError).length,
    firstFindings: firstFindings(findings.filter(isError)),
    warnings: firstFindings(findings.filter((finding) => !isError(finding))),
  };
  return { revision, hints: [...hints].slice(0, MAX_HINTS) };
}

function* recordChunks({ chunks, served }: WrittenRevision): Generator<SpooledChunk> {
  for (const run of served) yield* chunks.of(run);
}

function* indexOf({ runs, chunks, served }: WrittenRevision): Generator<string> {
  for (const run of served) {
    const compressed = chunks.recordsOf(run);
    for (const [index, { schema, package: owner, name, length }] of runs.factsOf(run).records.entries()) {
      const [packed = 0, crc = 0] = compressed[index] ?? [];
      yield JSON.stringify([schema, owner, name, length, packed, crc] satisfies IndexLine);
    }
  }
}

/** The next unpack's cache. What is cheapest to do without comes last, since a Job takes only so much. */
function* notesOf({ runs, chunks, read, served, summaries }: WrittenRevision): Generator<string> {
  for (const [key, json] of chunks.cacheEntries(served)) yield `${key} ${json}`;
  for (const run of read) yield `${run.key} ${runs.factsText(run)}`;
  for (const [key, summary] of summaries) yield `${key} ${summary}`;
}

function* asJson(values: unknown[]): Generator<string> {
  for (const value of values) yield JSON.stringify(value);
}
