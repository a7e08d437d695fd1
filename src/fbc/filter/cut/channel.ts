import type { Bounds } from "../../../api/spec.ts";
import { followChain } from "../../check/channel.ts";
import { type ChannelEntry, headsOf } from "../../graph/graph.ts";
import { compareCores, compareVersions, highestFirst, parseVersion, type Version } from "../../versions/version.ts";

export interface ChannelCut {
  kept: Set<string>;
  /** Within the bounds, but with no way left to the head. */
  stranded: string[];
  /** Below the minimum, but on the way from others to the head. */
  older: string[];
}

type Entries = ReadonlyMap<string, ChannelEntry>;

/** Keeps the entries within the bounds that can reach one head. It removes entries, and never changes one. */
export function cutChannel(
  entries: ChannelEntry[],
  bounds: Bounds,
  versions: ReadonlyMap<string, string | undefined>,
): ChannelCut {
  const meets =
    (bound: string | undefined, sign: number) =>
    ({ name }: ChannelEntry): boolean => {
      const version = parseVersion(versions.get(name) ?? "");
      return bound === undefined || (version !== undefined && sign * compareToBound(version, bound) >= 0);
    };
  const allowed = entries.filter(meets(bounds.maxVersion, -1));
  const wanted = allowed.filter(meets(bounds.minVersion, 1));
  const names = new Set(wanted.map(({ name }) => name));
  const head = wanted.length === entries.length ? undefined : newHead(entries, wanted, versions);
  if (head === undefined) return { kept: names, stranded: [], older: [] };
  const kept = withOneHead(head, reaching(head, byName(allowed), names));
  return {
    kept,
    stranded: [...names].filter((name) => !kept.has(name)),
    older: [...kept].filter((name) => !names.has(name)),
  };
}

/** "2.4" is equal to every 2.4.z. */
function compareToBound(version: Version, bound: string): number {
  const text = bound.replace(/^v/, "");
  const exact = parseVersion(text);
  if (exact) return compareVersions(version, exact);
  const core = text
    .replace(/[-+].*/, "")
    .split(".")
    .map((number) => BigInt(number).toString());
  return compareCores(version, { core, prerelease: [] }, core.length);
}

/** Of several heads, the first on the channel's `replaces` chain or, where none is on it, the highest. */
function newHead(
  entries: ChannelEntry[],
  wanted: ChannelEntry[],
  versions: ReadonlyMap<string, string | undefined>,
): string | undefined {
  const highest = (names: string[]): string | undefined =>
    names.sort((a, b) => highestFirst(versions.get(a), versions.get(b)))[0];
  const heads = new Set(headsOf(wanted));
  return (
    chainFrom(highest(headsOf(entries)), byName(entries)).find(({ name }) => heads.has(name))?.name ??
    highest([...heads])
  );
}

/** The chain below the head as far down as it leads to something wanted, and the wanted entries that those skip. */
function reaching(head: string, allowed: Entries, wanted: ReadonlySet<string>): ChannelEntry[] {
  const kept = new Map<string, ChannelEntry>();
  const chain = chainFrom(head, allowed);
  let taken = 0;
  for (const [index, { name, skips = [] }] of chain.entries()) {
    if (![name, ...skips].some((each) => wanted.has(each) && !kept.has(each)) && !wanted.has(name)) continue;
    const queue = chain.slice(taken, index + 1);
    taken = index + 1;
    for (const entry of queue) {
      if (kept.has(entry.name)) continue;
      kept.set(entry.name, entry);
      queue.push(...(entry.skips ?? []).flatMap((skipped) => (wanted.has(skipped) && allowed.get(skipped)) || []));
    }
  }
  return [...kept.values()];
}

/** Dropping one entry may strand those that only it skipped. */
function withOneHead(head: string, entries: ChannelEntry[]): Set<string> {
  for (let rest = entries; ; ) {
    const stranded = new Set(followChain(head, rest).stranded);
    if (stranded.size === 0) return new Set(headsOf(rest).join() === head ? rest.map(({ name }) => name) : [head]);
    rest = rest.filter(({ name }) => !stranded.has(name));
  }
}

function chainFrom(head: string | undefined, entries: Entries): ChannelEntry[] {
  const chain = new Set<ChannelEntry>();
  for (let entry = entries.get(head ?? ""); entry && !chain.has(entry); entry = entries.get(entry.replaces ?? ""))
    chain.add(entry);
  return [...chain];
}

function byName(entries: ChannelEntry[]): Entries {
  return new Map(entries.map((entry) => [entry.name, entry]));
}
