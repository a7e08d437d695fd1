import type { ChannelEntry, ChannelGraph } from "../../client/index.ts";
import { RangeIndex } from "../../fbc/versions/range-index.ts";
import { highestFirst, parseVersion } from "../../fbc/versions/version.ts";

export const KINDS = ["replaces", "skips", "skipRange"] as const;

/** An upgrade, from the older bundle to the one that names it. */
export interface Edge {
  from: string;
  to: string;
  kind: (typeof KINDS)[number];
}

/** Each entry's upgrades within its channel: `replaces` first, and then the nearest versions. */
export function edgesOf({ entries }: ChannelGraph, versions: ReadonlyMap<string, string | undefined>): Edge[][] {
  const lowestFirst = entries.toSorted((a, b) => highestFirst(versions.get(b.name), versions.get(a.name)));
  const ranges = lowestFirst.map((entry) => ({ entry, index: new RangeIndex<ChannelEntry>([entry]) }));
  return lowestFirst.map(({ name: from }) => {
    const version = parseVersion(versions.get(from) ?? "");
    const edges = ranges.flatMap(({ entry: { name: to, replaces, skips }, index }): Edge[] => {
      if (to === from) return [];
      if (replaces === from) return [{ from, to, kind: "replaces" }];
      if (skips?.includes(from)) return [{ from, to, kind: "skips" }];
      return version && index.find(version) ? [{ from, to, kind: "skipRange" }] : [];
    });
    return edges.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  });
}
