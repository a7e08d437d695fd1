import { type ChannelEntry, headsOf } from "../graph/graph.ts";
import { parseRange } from "../versions/range.ts";
import type { RecordKeys } from "../read/record.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import { missedEdge } from "./missed-edges.ts";
import type { Report } from "./rules.ts";

/** Checks all that a channel shows by itself, which includes its upgrade graph. */
export function checkChannel(entries: ChannelEntry[], written: unknown, keys: RecordKeys, report: Report): void {
  if (!keys.package) report("channel-missing-package", "names no package");
  if (!keys.name) report("channel-missing-name", "has no name");
  checkEntries(entries, report);
  const heads = headsOf(entries);
  const [head] = heads;
  if (entries.length === 0) report("channel-empty", "has no entries");
  else if (head === undefined) report("channel-no-head", "has no head: every entry is replaced or skipped by another");
  else if (heads.length === 1) checkChain(head, entries, written, report);
  else {
    const names = firstFew(heads.map(quote), 5);
    const missed = missedEdge(heads, entries, written);
    const fix = `all but one must be replaced or skipped${missed ? `; ${missed}` : ""}`;
    report("channel-multiple-heads", `has ${heads.length} heads, ${names}; ${fix}`);
  }
}

function checkEntries(entries: ChannelEntry[], report: Report): void {
  const seen = new Set<string>();
  for (const [index, { name, skips, skipRange }] of entries.entries()) {
    if (!name) report("entry-missing-name", `has no name in entries[${index}]`);
    else if (seen.has(name)) report("entry-duplicate", `lists ${quote(name)} more than once`);
    seen.add(name);
    if (skips?.includes("")) report("entry-empty-skip", `has an empty item in the skips of ${quote(name)}`);
    if (skipRange && !parseRange(skipRange)) {
      const withoutV = skipRange.replace(/(?<![\w.+-])v(?=\d)/gi, "");
      const fix = parseRange(withoutV)
        ? `drop the "v", as in ${quote(withoutV)}`
        : 'write it like ">=1.0.0 <1.2.0", with three-part versions and no v, ^ or ~';
      report("entry-invalid-skip-range", `gives ${quote(name)} the invalid skipRange ${quote(skipRange)}; ${fix}`);
    }
  }
}

function checkChain(head: string, entries: ChannelEntry[], written: unknown, report: Report): void {
  const { cycle, stranded } = followChain(head, entries);
  if (cycle) report("channel-replaces-cycle", `has a cycle: following replaces from ${quote(cycle)} leads back to it`);
  for (const [index, name] of stranded.entries()) {
    const missed = index === 0 && (brokenChain(name, entries) ?? missedEdge([name], entries, written));
    const why = `it is not on the replaces chain from the head ${quote(head)}, and no entry skips it`;
    report("channel-stranded-entry", `strands ${quote(name)}: ${why}${missed ? `; ${missed}` : ""}`);
  }
}

function brokenChain(name: string, entries: ChannelEntry[]): string | undefined {
  const above = entries.find(({ replaces }) => replaces === name)?.name ?? "";
  const skipper = entries.find(({ skips }) => skips?.includes(above));
  return (
    skipper &&
    `${quote(above)} replaces it but is skipped, which ends the chain, so put it in the skips of ${quote(skipper.name)} too`
  );
}

/** Follows `replaces` from the head. An entry is stranded if that does not reach it and no entry skips it. */
export function followChain(head: string, entries: ChannelEntry[]): { cycle?: string; stranded: string[] } {
  const replaced = new Map(entries.map(({ name, replaces }) => [name, replaces]));
  const skipped = new Set(entries.flatMap(({ skips = [] }) => skips));
  const chain = new Set([head]);
  let cycle: string | undefined;
  for (let next = replaced.get(head); next && !skipped.has(next) && !cycle; next = replaced.get(next)) {
    if (chain.has(next)) cycle = next;
    chain.add(next);
  }
  return { cycle, stranded: [...replaced.keys()].filter((name) => !chain.has(name) && !skipped.has(name)) };
}
