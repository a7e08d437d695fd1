import { setImmediate } from "node:timers/promises";
import type { Diff } from "../../api/content.ts";
import { diffGraphs } from "../../fbc/diff/diff.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { linesIn, type StoredRevision } from "./stored-revision.ts";

/** A graph's JSON starts with its name, which saves parsing those that are not wanted. */
const NAME = /^\{"name":("(?:[^"\\]|\\.)*")/;

/** The lines of the named packages' graphs, or of all. */
export async function* graphLines(revision: StoredRevision, names?: ReadonlySet<string>): AsyncGenerator<string> {
  for await (const line of linesIn(revision, "graphs")) if (!names || names.has(nameIn(line))) yield line;
}

export async function* graphsOf(revision: StoredRevision, names?: ReadonlySet<string>): AsyncGenerator<PackageGraph> {
  for await (const line of graphLines(revision, names)) yield JSON.parse(line);
}

/** Compares a package at a time, so that other requests are served in between. */
export async function diffRevisions(from: StoredRevision, to: StoredRevision): Promise<Diff> {
  const earlier = new Map<string, string>();
  for await (const line of linesIn(from, "graphs")) earlier.set(nameIn(line), line);

  const packages: Diff["packages"] = { added: [], removed: [], changed: [] };
  for await (const line of linesIn(to, "graphs")) {
    const name = nameIn(line);
    const before = earlier.get(name);
    earlier.delete(name);
    if (before === undefined) packages.added.push(name);
    else if (before !== line) packages.changed.push(...(await diffLines(before, line)));
  }
  packages.removed = [...earlier.keys()];
  return { packages };
}

async function diffLines(before: string, after: string): Promise<Diff["packages"]["changed"]> {
  const graphs: PackageGraph[][] = [[JSON.parse(before)], [JSON.parse(after)]];
  await setImmediate();
  return diffGraphs(graphs[0] ?? [], graphs[1] ?? []).packages.changed;
}

function nameIn(line: string): string {
  return JSON.parse(NAME.exec(line)?.[1] ?? '""');
}
