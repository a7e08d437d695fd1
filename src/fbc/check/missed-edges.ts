// Why an edge that an author did write does not count.
import { nearestName } from "../../runtime/unknown-keys.ts";
import { quote } from "../../runtime/wording.ts";
import type { ChannelEntry } from "../graph/graph.ts";
import { fold, isFields } from "../read/fields.ts";
import { parseRange, rangeHolds } from "../versions/range.ts";
import { parseVersion } from "../versions/version.ts";

const KEYS = ["name", "replaces", "skips", "skipRange"];
/** Each is looked for among all entries. */
const MAX_EXPLAINED = 5;

/** For the first of these entries, which lack an edge, that one seems to be meant for. `written` are the entries as typed. */
export function missedEdge(names: string[], entries: ChannelEntry[], written: unknown): string | undefined {
  const listed = new Set(entries.map(({ name }) => name));
  for (const name of names.slice(0, MAX_EXPLAINED)) {
    const why = byStrayKey(name, written) ?? byOtherName(name, entries, listed) ?? bySkipRange(name, entries);
    if (why) return why;
  }
  return undefined;
}

function byStrayKey(name: string, written: unknown): string | undefined {
  for (const entry of Array.isArray(written) ? written.filter(isFields) : []) {
    const isStray = (key: string): boolean => !KEYS.some((known) => fold(known) === fold(key));
    const key = Object.keys(entry).find((each) => isStray(each) && [entry[each]].flat().includes(name));
    if (key === undefined) continue;
    const meant = nearestName(key, KEYS) ?? "replaces or skips";
    return `${quote(String(entry.name))} names ${quote(name)} under ${quote(key)}, which is no key of an entry; write ${meant}`;
  }
  return undefined;
}

function byOtherName(name: string, entries: ChannelEntry[], listed: ReadonlySet<string>): string | undefined {
  const version = versionIn(name);
  for (const { name: from, replaces, skips = [] } of version ? entries : []) {
    const target = [replaces ?? "", ...skips].find((each) => !listed.has(each) && versionIn(each) === version);
    if (target) return `${quote(from)} names ${quote(target)}, but an edge needs the exact name, ${quote(name)}`;
  }
  return undefined;
}

function bySkipRange(name: string, entries: ChannelEntry[]): string | undefined {
  const version = parseVersion(versionIn(name) ?? "");
  const from = entries.findLast(({ name: other, skipRange }) => {
    const range = other !== name && skipRange && parseRange(skipRange);
    return range && (!version || rangeHolds(range, version));
  });
  return (
    from &&
    `a skipRange alone does not count as an edge for this rule, so also put ${quote(name)} in the replaces or skips of ${quote(from.name)}`
  );
}

/** A channel does not know its bundles' versions, but their names mostly end in them. */
function versionIn(name: string): string | undefined {
  return /(?<!\d)\d+\.\d+\.\d+\S*/.exec(name.slice(-200))?.[0];
}
