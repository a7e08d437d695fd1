import type { Finding } from "../../api/content.ts";
import { packageOf } from "../check/checker.ts";
import { type Cut, cutPackage, listOf, type Outline, type Selection } from "../filter/cut/package.ts";
import { fateOf } from "../filter/cut/records.ts";
import type { Fields } from "../read/canonical.ts";
import { quote } from "../../runtime/wording.ts";
import { type RecordNote, type RunNotes, readBatch } from "./batch.ts";
import type { Segment } from "./file.ts";
import type { Segments } from "./runs.ts";
import type { CatalogFile } from "./tree.ts";

/** Applies `select` and `headsOnly`. They need whole packages, so unlike `include` they come after reading. */
export function narrow(
  files: CatalogFile[],
  segments: Segments,
  selection: Selection = {},
): { files: CatalogFile[]; findings: Finding[] } {
  const { select = [], headsOnly } = selection;
  if (!headsOnly && select.length === 0) return { files, findings: [] };
  const outlines = outlinesOf(files, segments);
  const findings = select
    .filter(({ name }) => !outlines.has(name))
    .map(({ name }) => unknownPackage(name, [...outlines.keys()]));
  const cuts = new Map<string, Cut>();
  for (const outline of outlines.values()) {
    if (headsOnly || select.some(({ name }) => name === outline.name))
      cuts.set(outline.name, cutPackage(outline, selection, findings));
  }
  const narrowed = files.map(({ path, piece }) => ({
    path,
    piece: { segments: piece.segments.map((segment) => cutSegment(segment, segments, cuts)) },
  }));
  return { files: narrowed, findings };
}

/** Of the packages that have channels. */
function outlinesOf(files: CatalogFile[], segments: Segments): Map<string, Outline> {
  const outlines = new Map<string, Outline>();
  for (const segment of files.flatMap(({ piece }) => piece.segments)) {
    for (const record of segments.notesOf(segment).records) {
      const name = packageOf(record);
      const outline: Outline = outlines.get(name) ?? { name, channels: new Map(), versions: new Map() };
      outlines.set(name, outline);
      if (record.schema === "olm.package") outline.defaultChannel ??= record.defaultChannel;
      if (record.schema === "olm.channel" && !outline.channels.has(record.name))
        outline.channels.set(record.name, record.entries ?? []);
      if (record.schema === "olm.bundle" && !outline.versions.has(record.name))
        outline.versions.set(record.name, record.version);
    }
  }
  return new Map([...outlines].filter(([name, { channels }]) => name && channels.size > 0));
}

function unknownPackage(name: string, known: string[]): Finding {
  const alike = known.filter((other) => other.includes(name.slice(0, 4)));
  const existing =
    known.length > 0 ? `those that are kept include ${listOf([...new Set([...alike, ...known])])}` : "none is kept";
  return {
    rule: "filter-matches-nothing",
    severity: "warning",
    message: `select has ${quote(name)}, which is no package; ${existing}`,
  };
}

function cutSegment(segment: Segment, segments: Segments, cuts: ReadonlyMap<string, Cut>): Segment {
  const { records, dependencies } = segments.notesOf(segment);
  let end = 0;
  const judged = records.map((note) => {
    const cut = cuts.get(packageOf(note));
    const extent = { offset: end, length: note.length };
    end += note.length;
    return { note, extent, fate: cut ? fateOf(note, cut) : "keep" };
  });
  if (judged.every(({ fate }) => fate === "keep")) return segment;
  const kept = judged.flatMap(({ note, extent, fate }) => {
    if (fate === "drop") return [];
    const bytes = segments.read(segment, extent);
    return typeof fate === "function"
      ? rewritten(fate(JSON.parse(bytes.toString())), note.line, segments)
      : { note, bytes };
  });
  const keptLines = new Set(kept.map(({ note }) => note.line));
  return segments.make(segment.line, Buffer.concat(kept.map(({ bytes }) => bytes)), {
    records: kept.map(({ note }) => note),
    dependencies: dependencies?.map((each) =>
      keptLines.has(each.line) ? each : { ...each, kept: false, requires: [] },
    ),
  });
}

function rewritten(
  fields: Fields,
  line: number,
  { options: { limits } }: Segments,
): { note: RecordNote; bytes: Buffer }[] {
  const bytes = Buffer.from(JSON.stringify(fields));
  const { records, runs } = readBatch(
    { bytes, runs: [[{ format: "json", line, start: 0, end: bytes.length }]] },
    { limits },
  );
  const notes = runs.flatMap((run) => (JSON.parse(run.notes) as RunNotes).records);
  return notes.map((note) => ({ note: { ...note, line }, bytes: Buffer.from(records) }));
}
