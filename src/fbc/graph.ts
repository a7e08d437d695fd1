/** Raised with each change to what graphs or summaries hold, so that stored ones are derived from the records again. */
export const GRAPH_VERSION = 1;

export interface ChannelEntry {
  name: string;
  replaces?: string;
  skips?: string[];
  skipRange?: string;
}

export interface Deprecation {
  schema: string;
  name?: string;
  message: string;
}

/** All that a diff needs of a package. Each `hash` is of a canonical record, and lists are ordered by name. */
export interface PackageGraph {
  name: string;
  /** Covers its records that are neither channels nor bundles. */
  hash: string;
  defaultChannel?: string;
  channels: ChannelGraph[];
  bundles: { name: string; hash: string; version?: string }[];
  deprecations: Deprecation[];
}

export interface ChannelGraph {
  name: string;
  hash: string;
  /** Of several heads, which the checks refuse, the one with the highest version. */
  head?: string;
  entries: ChannelEntry[];
}

/** The names that some entry replaces or skips. */
export function supersededBy(entries: readonly ChannelEntry[]): Set<string> {
  return new Set(entries.flatMap(({ replaces, skips = [] }) => (replaces ? [replaces, ...skips] : skips)));
}

export function headsOf(entries: readonly ChannelEntry[]): string[] {
  const superseded = supersededBy(entries);
  return [...new Set(entries.map(({ name }) => name))].filter((name) => !superseded.has(name));
}
