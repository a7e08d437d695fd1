import { wrongDirectory } from "./wrong-directory.ts";
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { Finding } from "../../api/content.ts";
import { type CheckedPackage, Checker } from "../check/checker.ts";
import type { Selection } from "../filter/cut/package.ts";
import { FilterAudit } from "../filter/filter.ts";
import type { PackageGraph } from "../graph/graph.ts";
import type { Entry } from "./entry.ts";
import { type IntakeOptions, takeIn } from "./intake.ts";
import { narrow } from "./narrow.ts";
import type { Segment } from "./file.ts";
import { type Packing, Segments } from "./runs.ts";
import { Spool } from "../../runtime/spool.ts";
import type { CatalogFile } from "./tree.ts";
import { limitExceeded, UnreadableFiles } from "./unreadable.ts";

export interface CatalogOptions extends IntakeOptions {
  /** A directory for temporary files. */
  scratch: string;
  filter?: Selection;
  packing?: Packing;
}

/** A catalog that has been read and checked. */
export interface CheckedCatalog {
  /** Errors by file and line, then warnings. */
  findings: Finding[];
  graphs: PackageGraph[];
  packages: CheckedPackage[];
  /** The canonical records. */
  records: () => Readable;
  /** Frees the scratch space. */
  dispose: () => Promise<void>;
}

/** The same, with what it takes to upload it. */
export interface SpooledCatalog extends CheckedCatalog {
  segments: Segments;
  /** The segments of its records, in order. */
  served: Segment[];
  /** The segments as they were read, before any package was narrowed. */
  read: Segment[];
}

const SEGMENTS_BETWEEN_PAUSES = 200;

/** A broken rule is a finding; only what cannot be read is a Failure. */
export async function readCatalog(entries: AsyncIterable<Entry>, options: CatalogOptions): Promise<SpooledCatalog> {
  const spool = new Spool(options.scratch);
  try {
    const segments = new Segments(spool, options, options.packing);
    const taken = await takeIn(entries, segments, options);
    const [refused, ...others] = taken.flatMap(({ path, piece }) =>
      piece.refusal ? { ...piece.refusal, file: path } : [],
    );
    if (refused) {
      const faulty = [refused, ...others].map(({ file }) => file);
      throw new UnreadableFiles(refused, others, wrongDirectory(taken, segments, faulty));
    }
    const read = taken.flatMap(({ piece }) => piece.segments);
    // Links repeat a file's records at no cost to the source.
    if (read.reduce((sum, { length }) => sum + length, 0) > options.limits.unpackedBytes) {
      throw limitExceeded("unpackedBytes", options.limits);
    }
    const { files, findings: ofCuts } = narrow(taken, segments, options.filter);
    const served = files.flatMap(({ piece }) => piece.segments);
    await options.packing?.onRecords?.(served.flatMap((segment) => segments.chunksOf(segment)));
    const { findings, packages } = await check(files, segments, options);
    return {
      findings: withFindingsOfCuts(withoutEchoes(findings, files, segments), ofCuts),
      graphs: packages.map(({ graph }) => graph),
      packages,
      records: () => Readable.from(segments.readAll(served), { objectMode: false }),
      dispose: async () => spool.close(),
      segments,
      served,
      read,
    };
  } catch (error) {
    spool.close();
    throw error;
  }
}

/** A wrong directory or a template breaks hundreds of rules, which would hide the cause. */
function withoutEchoes(findings: Finding[], files: CatalogFile[], segments: Segments): Finding[] {
  const filesWith = (...rules: string[]): string[] => [
    ...new Set(findings.flatMap(({ rule, file }) => (rules.includes(rule) && file) || [])),
  ];
  const faulty = filesWith("record-missing-schema", "catalog-template");
  const isSuspect = faulty.length > 0 || filesWith("package-duplicate").length > 0;
  const cause = isSuspect ? wrongDirectory(files, segments, faulty) : undefined;
  if (cause) return [cause];
  const templates = new Map(
    findings.toReversed().flatMap((it) => (it.rule === "catalog-template" ? [[it.file, it]] : [])),
  );
  return findings.filter((finding) => (templates.get(finding.file) ?? finding) === finding);
}

/** Where a cut has taken the default channel, its own finding says what to do, and the checker's would mislead. */
function withFindingsOfCuts(findings: Finding[], ofCuts: Finding[]): Finding[] {
  const errors = ofCuts.filter(({ severity }) => severity === "error");
  const isTold = ({ rule, package: name }: Finding): boolean =>
    rule === "package-unknown-default-channel" && errors.some((error) => error.package === name);
  return [...errors, ...findings.filter((it) => !isTold(it)), ...ofCuts.filter((it) => !errors.includes(it))];
}

async function check(
  files: CatalogFile[],
  segments: Segments,
  { filter = {}, signal }: CatalogOptions,
): Promise<{ findings: Finding[]; packages: CheckedPackage[] }> {
  const checker = new Checker();
  const audit = new FilterAudit(filter);
  await forEachSegment(files, signal, (file, segment) => {
    const { records, dependencies = [] } = segments.notesOf(segment);
    for (const record of records) checker.announce(record);
    for (const each of dependencies) audit.add(file, { ...each, line: segment.line + each.line });
  });
  await forEachSegment(files, signal, (file, segment) => {
    let end = 0;
    for (const record of segments.notesOf(segment).records) {
      const extent = { offset: end, length: record.length };
      end += record.length;
      checker.add(
        Object.assign(record, { file, line: segment.line + record.line, read: () => segments.read(segment, extent) }),
      );
    }
  });
  const { findings, packages } = checker.finish();
  return { findings: [...findings, ...audit.warnings()], packages };
}

async function forEachSegment(
  files: Iterable<CatalogFile>,
  signal: AbortSignal,
  visit: (file: string, segment: Segment) => void,
): Promise<void> {
  let count = 0;
  for (const { path, piece } of files) {
    for (const segment of piece.segments) {
      visit(path, segment);
      if (++count % SEGMENTS_BETWEEN_PAUSES > 0) continue;
      // Lets an abort through.
      await setImmediate();
      signal.throwIfAborted();
    }
  }
}
