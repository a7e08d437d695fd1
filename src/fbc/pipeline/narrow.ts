import type { Finding } from "../../api/content.ts";
import { packageOf } from "../check/checker.ts";
import { cutDependencies, type JudgedBundle } from "../filter/cut/dependencies.ts";
import { type Cut, cutPackage, listNameOf, listOf, type Outline, type Selection } from "../filter/cut/package.ts";
import { fateOf } from "../filter/cut/records.ts";
import type { Fields } from "../read/fields.ts";
import { quote } from "../../runtime/wording.ts";
import { type RecordFacts, type RunFacts, readBatch } from "./batch.ts";

import type { Run, Runs } from "./runs.ts";
import type { CatalogFile } from "./tree.ts";

/** Applies `select` and `headsOnly`. They need whole packages, so unlike `include` they come after reading. */
export function narrow(
  files: CatalogFile[],
  runs: Runs,
  selection: Selection = {},
): { files: CatalogFile[]; findings: Finding[] } {
  const { select = [], headsOnly } = selection;
  if (!headsOnly && select.length === 0) return { files, findings: [] };
  const outlines = outlinesOf(files, runs);
  const findings = select
    .filter(({ name }) => !outlines.has(name))
    .map(({ name }) => unknownPackage(name, [...outlines.keys()], listNameOf(selection)));
  const cuts = new Map<string, Cut>();
  for (const outline of outlines.values()) {
    if (headsOnly || select.some(({ name }) => name === outline.name))
      cuts.set(outline.name, cutPackage(outline, selection, findings));
  }
  const narrowed = files.map(({ path, parsed }) => ({
    path,
    parsed: { runs: parsed.runs.map((run) => cutRun(run, runs, cuts)) },
  }));
  return { files: narrowed, findings: [...findings, ...cutDependencies(bundlesOf(files, runs, cuts))] };
}

function bundlesOf(files: CatalogFile[], runs: Runs, cuts: ReadonlyMap<string, Cut>): JudgedBundle[] {
  return files
    .flatMap(({ parsed }) => parsed.runs)
    .flatMap((run) =>
      runs.factsOf(run).records.flatMap(({ schema, package: owner, name, version, apis, properties }) => {
        const isKept = cuts.get(owner)?.bundles.has(name) ?? true;
        return schema === "olm.bundle"
          ? { package: owner, name, version, apis, isKept, ...(isKept && { properties }) }
          : [];
      }),
    );
}

/** Of the packages that have channels. */
function outlinesOf(files: CatalogFile[], runs: Runs): Map<string, Outline> {
  const outlines = new Map<string, Outline>();
  for (const run of files.flatMap(({ parsed }) => parsed.runs)) {
    for (const record of runs.factsOf(run).records) {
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

function unknownPackage(name: string, known: string[], list: string): Finding {
  const alike = known.filter((other) => other.includes(name.slice(0, 4)));
  const existing =
    known.length > 0 ? `those that are kept include ${listOf([...new Set([...alike, ...known])])}` : "none is kept";
  return {
    rule: "filter-matches-nothing",
    severity: "warning",
    message: `${list} has ${quote(name)}, which is no package; ${existing}`,
  };
}

function cutRun(run: Run, runs: Runs, cuts: ReadonlyMap<string, Cut>): Run {
  const { records, dependencies } = runs.factsOf(run);
  let end = 0;
  const judged = records.map((record) => {
    const cut = cuts.get(packageOf(record));
    const extent = { offset: end, length: record.length };
    end += record.length;
    return { record, extent, fate: cut ? fateOf(record, cut) : "keep" };
  });
  if (judged.every(({ fate }) => fate === "keep")) return run;
  const kept = judged.flatMap(({ record, extent, fate }) => {
    if (fate === "drop") return [];
    const bytes = runs.read(run, extent);
    return typeof fate === "function"
      ? rewritten(fate(JSON.parse(bytes.toString())), record.line, runs)
      : { record, bytes };
  });
  const keptLines = new Set(kept.map(({ record }) => record.line));
  return runs.make(run.line, Buffer.concat(kept.map(({ bytes }) => bytes)), {
    records: kept.map(({ record }) => record),
    dependencies: dependencies?.map((each) => (keptLines.has(each.line) ? each : { ...each, requires: [] })),
  });
}

function rewritten(
  fields: Fields,
  line: number,
  { options: { limits } }: Runs,
): { record: RecordFacts; bytes: Buffer }[] {
  const bytes = Buffer.from(JSON.stringify(fields));
  const { records, runs } = readBatch(
    { bytes, runs: [[{ format: "json", line, start: 0, end: bytes.length }]] },
    { limits },
  );
  const facts = runs.flatMap((run) => (JSON.parse(run.facts) as RunFacts).records);
  return facts.map((record) => ({ record: { ...record, line }, bytes: Buffer.from(records) }));
}
