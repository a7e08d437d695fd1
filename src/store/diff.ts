import type { Diff } from "../api/content.ts";
import { diffGraphs } from "../fbc/diff/diff.ts";
import type { PackageGraph } from "../fbc/graph.ts";
import type { StoredRevision } from "./stored-revision.ts";

/** Compares a package at a time as the graphs are read, so that other requests are served in between. */
export async function diffRevisions(from: StoredRevision, to: StoredRevision): Promise<Diff> {
  const earlier = new Map<string, string>();
  for await (const line of from.lines("graphs.jsonl")) earlier.set(parseGraph(line).name, line);

  const packages: Diff["packages"] = { added: [], removed: [], changed: [] };
  for await (const line of to.lines("graphs.jsonl")) {
    const graph = parseGraph(line);
    const before = earlier.get(graph.name);
    earlier.delete(graph.name);
    if (before === undefined) packages.added.push(graph.name);
    else if (before !== line) packages.changed.push(...diffGraphs([parseGraph(before)], [graph]).packages.changed);
  }
  packages.removed = [...earlier.keys()];
  return { packages };
}

function parseGraph(line: string): PackageGraph {
  return JSON.parse(line);
}
