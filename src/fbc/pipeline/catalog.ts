import { STRAY_RULES, wrongDirectory } from "./wrong-directory.ts";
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
import type { Cache } from "./cache.ts";
import { type Run, Runs } from "./runs.ts";
import { Spool } from "../../runtime/spool.ts";
import type { CatalogFile } from "./tree.ts";
import { limitExceeded, UnreadableFiles } from "./unreadable.ts";

export interface CatalogOptions extends IntakeOptions {
  /** A directory for temporary files. */
  scratch: string;
  filter?: Selection;
  /** Runs that it knows are not parsed, unless their records are asked for. */
  cache?: Cache;
  /** Hears which runs make up the records, before the rules across them are checked. */
  onServed?: (served: Run[], runs: Runs) => Promise<void>;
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

/** The same, run by run. */
export interface SpooledCatalog extends CheckedCatalog {
  runs: Runs;
  /** The runs of its records, in order. */
  served: Run[];
  /** The runs as they were read, before any package was narrowed. */
  read: Run[];
}

const RUNS_BETWEEN_PAUSES = 200;

/** A broken rule is a finding; only what cannot be read is a Failure. */
export async function readCatalog(entries: AsyncIterable<Entry>, options: CatalogOptions): Promise<SpooledCatalog> {
  const spool = new Spool(options.scratch);
  try {
    const runs = new Runs(spool, options, options.cache);
    const taken = await takeIn(entries, runs, options);
    const [refused, ...others] = taken.flatMap(({ path, parsed }) =>
      parsed.refusal ? { ...parsed.refusal, file: path } : [],
    );
    if (refused) {
      const faulty = [refused, ...others].map(({ file }) => file);
      throw new UnreadableFiles(refused, others, wrongDirectory(taken, runs, faulty));
    }
    const read = taken.flatMap(({ parsed }) => parsed.runs);
    // Links repeat a file's records at no cost to the source.
    if (read.reduce((sum, { length }) => sum + length, 0) > options.limits.unpackedBytes) {
      throw limitExceeded("unpackedBytes", options.limits);
    }
    const { files, findings: ofCuts } = narrow(taken, runs, options.filter);
    const served = files.flatMap(({ parsed }) => parsed.runs);
    await options.onServed?.(served, runs);
    const { findings, packages } = await check(files, runs, options);
    return {
      findings: withFindingsOfCuts(withoutEchoes(findings, files, runs), ofCuts),
      graphs: packages.map(({ graph }) => graph),
      packages,
      records: () => Readable.from(runs.readAll(served), { objectMode: false }),
      dispose: async () => spool.close(),
      runs,
      served,
      read,
    };
  } catch (error) {
    spool.close();
    throw error;
  }
}

/** A wrong directory or a template breaks hundreds of rules, which would hide the cause. */
function withoutEchoes(findings: Finding[], files: CatalogFile[], runs: Runs): Finding[] {
  const filesWith = (...rules: string[]): string[] => [
    ...new Set(findings.flatMap(({ rule, file }) => (rules.includes(rule) && file) || [])),
  ];
  const faulty = filesWith(...STRAY_RULES);
  const isSuspect = faulty.length > 0 || filesWith("package-duplicate").length > 0;
  const cause = isSuspect ? wrongDirectory(files, runs, faulty) : undefined;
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
  runs: Runs,
  { filter = {}, signal }: CatalogOptions,
): Promise<{ findings: Finding[]; packages: CheckedPackage[] }> {
  const checker = new Checker();
  const audit = new FilterAudit(filter);
  await forEachRun(files, signal, (file, run) => {
    const { records, dependencies = [] } = runs.factsOf(run);
    for (const record of records) checker.announce(record);
    for (const each of dependencies) audit.add(file, { ...each, line: run.line + each.line });
  });
  await forEachRun(files, signal, (file, run) => {
    let end = 0;
    for (const record of runs.factsOf(run).records) {
      const extent = { offset: end, length: record.length };
      end += record.length;
      checker.add({ ...record, file, line: run.line + record.line, read: () => runs.read(run, extent) });
    }
  });
  const { findings, packages } = checker.finish();
  return { findings: [...findings, ...audit.warnings()], packages };
}

async function forEachRun(
  files: Iterable<CatalogFile>,
  signal: AbortSignal,
  visit: (file: string, run: Run) => void,
): Promise<void> {
  let count = 0;
  for (const { path, parsed } of files) {
    for (const run of parsed.runs) {
      visit(path, run);
      if (++count % RUNS_BETWEEN_PAUSES > 0) continue;
      // Lets an abort through.
      await setImmediate();
      signal.throwIfAborted();
    }
  }
}
