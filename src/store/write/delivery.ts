import { MAX_HINTS } from "../../api/status.ts";
import { firstFindings, isError } from "../../fbc/check/findings.ts";
import type { SpooledCatalog } from "../../fbc/pipeline/catalog.ts";
import { packLines } from "./chunks.ts";
import type { SpooledChunk } from "../../fbc/pipeline/runs.ts";
import { summarise } from "../../fbc/describe/summary.ts";
import { type Contents, FILES, type FileName, type IndexLine, MANIFEST_ENTRY } from "../format/contents.ts";
import type { Delivered } from "../format/manifest.ts";
import type { TarEntry } from "../format/tar.ts";

/** The chunks of a catalog that are not `held` already, and then its manifest. */
export async function* deliveryOf(
  catalog: SpooledCatalog,
  hints: Iterable<string>,
  held: ReadonlySet<string>,
): AsyncGenerator<TarEntry> {
  const { segments, served } = catalog;
  const summaries = summariesOf(catalog);
  for (const segment of served) if (segments.chunksOf(segment).some(({ id }) => !held.has(id))) segments.parse(segment);
  const lines: Record<Exclude<FileName, "records">, Iterable<string>> = {
    index: indexOf(catalog),
    packages: summaries.values(),
    graphs: asJson(catalog.graphs),
    findings: asJson(catalog.findings),
    notes: notesOf(catalog, summaries),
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
  const manifest = { format: 2, files, result: resultOf(catalog, hints) };
  yield [MANIFEST_ENTRY, Buffer.from(JSON.stringify(manifest))];
}

function resultOf({ findings, graphs }: SpooledCatalog, hints: Iterable<string>): Delivered["result"] {
  const revision = {
    packages: graphs.length,
    bundles: graphs.reduce((sum, { bundles }) => sum + bundles.length, 0),
    findings: findings.filter(isError).length,
    firstFindings: firstFindings(findings.filter(isError)),
    warnings: firstFindings(findings.filter((finding) => !isError(finding))),
  };
  return { revision, hints: [...hints].slice(0, MAX_HINTS) };
}

function* recordChunks({ segments, served }: SpooledCatalog): Generator<SpooledChunk> {
  for (const segment of served) yield* segments.chunksOf(segment);
}

/** By the key of its graph, which has a hash of each record that it is made from. */
function summariesOf({ segments, packages }: SpooledCatalog): Map<string, string> {
  return new Map(
    packages.map((checked) => {
      const key = segments.keyOf(JSON.stringify([checked.graph, checked.record?.hash]));
      return [key, segments.known(key) ?? JSON.stringify(summarise(checked))];
    }),
  );
}

function* indexOf({ segments, served }: SpooledCatalog): Generator<string> {
  for (const segment of served) {
    for (const { schema, package: owner, name, length, packed = 0, crc = 0 } of segments.notesOf(segment).records) {
      yield JSON.stringify([schema, owner, name, length, packed, crc] satisfies IndexLine);
    }
  }
}

function* notesOf({ segments, read }: SpooledCatalog, summaries: Map<string, string>): Generator<string> {
  for (const segment of read) yield `${segment.key} ${segments.notesText(segment)}`;
  for (const [key, summary] of summaries) yield `${key} ${summary}`;
}

function* asJson(values: unknown[]): Generator<string> {
  for (const value of values) yield JSON.stringify(value);
}
