import type { ChannelEntry } from "../../api/graph.ts";

export type * from "../../api/graph.ts";

/** The names that some entry replaces or skips. */
export function supersededBy(entries: readonly ChannelEntry[]): Set<string> {
  return new Set(entries.flatMap(({ replaces, skips = [] }) => (replaces ? [replaces, ...skips] : skips)));
}

export function headsOf(entries: readonly ChannelEntry[]): string[] {
  const superseded = supersededBy(entries);
  return [...new Set(entries.map(({ name }) => name))].filter((name) => !superseded.has(name));
}
