import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { Finding } from "../../api/content.ts";
import type { RunNotes } from "./batch.ts";
import { type CheckedPackage, Checker } from "../check/checker.ts";
import { FilterAudit } from "../filter.ts";
import type { PackageGraph } from "../graph.ts";
import type { Entry } from "./entry.ts";
import { type IntakeOptions, takeIn } from "./intake.ts";
import type { Segment } from "./piece.ts";
import { Spool } from "./spool.ts";
import type { CatalogFile } from "./tree.ts";
import { limitExceeded, UnreadableFiles } from "./unreadable.ts";

export interface CatalogOptions extends IntakeOptions {
  /** A directory for temporary files. */
  scratch: string;
}

/** A catalog that has been read and checked. */
export interface CheckedCatalog {
  /** Errors by file and line, then the filter's warnings. */
  findings: Finding[];
  graphs: PackageGraph[];
  /** The canonical records. */
  records: () => Readable;
  /** Frees the scratch space. */
  dispose: () => Promise<void>;
}

/** The same, with what it takes to make an archive of it. */
export interface SpooledCatalog extends CheckedCatalog {
  spool: Spool;
  segments: Segment[];
  packages: CheckedPackage[];
}

const SEGMENTS_BETWEEN_PAUSES = 200;

/** A broken rule is a finding; only what cannot be read is a Failure. */
export async function readCatalog(entries: AsyncIterable<Entry>, options: CatalogOptions): Promise<SpooledCatalog> {
  const spool = new Spool(options.scratch);
  try {
    const files = await takeIn(entries, spool, options);
    const [refused, ...others] = files.flatMap(({ path, piece }) =>
      piece.refusal ? { ...piece.refusal, file: path } : [],
    );
    if (refused) throw new UnreadableFiles(refused, others);
    const segments = files.flatMap(({ piece }) => piece.segments);
    // Links repeat a file's records at no cost to the source.
    if (segments.reduce((sum, { length }) => sum + length, 0) > options.limits.unpackedBytes) {
      throw limitExceeded("unpackedBytes", options.limits);
    }
    const { findings, packages } = await check(files, spool, options);
    return {
      findings,
      graphs: packages.map(({ graph }) => graph),
      records: () => Readable.from(spool.chunks(segments), { objectMode: false }),
      dispose: async () => spool.close(),
      spool,
      segments,
      packages,
    };
  } catch (error) {
    spool.close();
    throw error;
  }
}

export function notesOf(spool: Spool, { notesOffset, notesLength }: Segment): RunNotes {
  return JSON.parse(spool.read({ offset: notesOffset, length: notesLength }).toString());
}

/** Empties `files` as it goes, to make room for the graphs. */
async function check(
  files: CatalogFile[],
  spool: Spool,
  { filter = {}, signal }: CatalogOptions,
): Promise<{ findings: Finding[]; packages: CheckedPackage[] }> {
  const checker = new Checker();
  const audit = new FilterAudit(filter);
  await forEachSegment(files, signal, (file, segment) => {
    const { records, dependencies = [] } = notesOf(spool, segment);
    for (const record of records) checker.announce(record);
    for (const each of dependencies) audit.add(file, each);
  });
  await forEachSegment(drain(files), signal, (file, segment) => {
    let { offset } = segment;
    for (const record of notesOf(spool, segment).records) {
      checker.add(Object.assign(record, { file, offset }));
      offset += record.length;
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

function* drain(files: CatalogFile[]): Generator<CatalogFile> {
  files.reverse();
  for (let file = files.pop(); file; file = files.pop()) yield file;
}
