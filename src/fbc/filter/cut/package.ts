import type { Finding } from "../../../api/content.ts";
import { type Bounds, isBounded, type PackageFilter } from "../../../api/spec.ts";
import type { Rule } from "../../check/rules.ts";
import { type ChannelEntry, headsOf } from "../../graph/graph.ts";
import { highestFirst } from "../../versions/version.ts";
import { firstFew, quote } from "../../../runtime/wording.ts";
import { cutChannel } from "./channel.ts";

const NAMES_SHOWN = 10;

export interface Selection extends PackageFilter {
  /** As in oc-mirror, `headsOnly` then also holds for a channel with no bounds beside one that has some. */
  isImageSet?: boolean;
}

/** What the filter's author calls `select`. */
export function listNameOf({ isImageSet }: Selection): string {
  return isImageSet ? "packages" : "select";
}

/** What a cut needs to know of a package. */
export interface Outline {
  name: string;
  defaultChannel?: string;
  channels: Map<string, ChannelEntry[]>;
  versions: Map<string, string | undefined>;
}

/** What is left of a package. With no channel, nothing is. */
export interface Cut {
  channels: Map<string, Set<string>>;
  bundles: Set<string>;
  defaultChannel: string | undefined;
}

type Selected = NonNullable<PackageFilter["select"]>[number];
type Report = (rule: Rule, predicate: string) => void;

export function cutPackage(outline: Outline, selection: Selection, findings: Finding[]): Cut {
  const { name } = outline;
  const selected = selection.select?.find((each) => each.name === name) ?? { name };
  const report: Report = (rule, predicate) => {
    const severity = rule === "filter-needs-default-channel" ? "error" : "warning";
    findings.push({ rule, severity, message: `in package ${quote(name)}, ${predicate}`, package: name });
  };
  const listed = selected.channels?.length
    ? selected.channels
    : [...outline.channels.keys()].map((each) => ({ name: each }));
  const list = listNameOf(selection);
  const hasBounds = [selected, ...(selected.channels ?? [])].some(isBounded);
  const channels: Cut["channels"] = new Map();
  for (const channel of listed) {
    const { minVersion, maxVersion }: Bounds & { name: string } = isBounded(selected) ? selected : channel;
    const headOnly = selection.headsOnly && (!hasBounds || selection.isImageSet);
    const kept = keptOf(outline, { name: channel.name, minVersion, maxVersion, headOnly, list }, report);
    if (kept.size > 0) channels.set(channel.name, kept);
  }
  if (channels.size === 0) report("filter-leaves-nothing", "no channel is left, so the whole package is dropped");
  return {
    channels,
    bundles: new Set([...channels.values()].flatMap((kept) => [...kept])),
    defaultChannel:
      channels.size > 0 ? defaultOf(outline, { ...selected, list }, [...channels.keys()], report) : undefined,
  };
}

function keptOf(
  { channels, versions }: Outline,
  wish: Bounds & { name: string; headOnly?: boolean; list: string },
  report: Report,
): Set<string> {
  const entries = channels.get(wish.name);
  const channel = `channel ${quote(wish.name)}`;
  if (!entries) {
    report(
      "filter-matches-nothing",
      `${wish.list} names the ${channel}, but its channels are ${listOf([...channels.keys()])}`,
    );
    return new Set();
  }
  const heads = headsOf(entries);
  if (wish.headOnly && !isBounded(wish) && heads.length > 0) return new Set(heads);
  const { kept, stranded, older } = cutChannel(entries, wish, versions);
  if (kept.size === 0 && entries.length > 0) {
    const existing = entries.flatMap(({ name }) => versions.get(name) ?? []).sort(highestFirst);
    report(
      "filter-leaves-nothing",
      `the bounds leave nothing of ${channel}, whose versions are ${firstFew(existing, NAMES_SHOWN)}`,
    );
  }
  if (stranded.length > 0)
    report(
      "filter-drops-stranded",
      `the cut leaves no way to the head of ${channel} from ${listOf(stranded)}, which it drops`,
    );
  if (older.length > 0)
    report(
      "filter-keeps-older",
      `${channel} keeps ${listOf(older)} below minVersion, because the replaces chain needs that`,
    );
  return kept;
}

function defaultOf(
  outline: Outline,
  { defaultChannel: chosen, list }: Selected & { list: string },
  left: string[],
  report: Report,
): string | undefined {
  if (chosen !== undefined && left.includes(chosen)) return chosen;
  if (chosen !== undefined)
    report(
      "filter-matches-nothing",
      `defaultChannel is ${quote(chosen)}, but the channels that are left are ${listOf(left)}`,
    );
  const { defaultChannel: own = "" } = outline;
  if (left.includes(own) || !outline.channels.has(own)) return outline.defaultChannel;
  if (left.length === 1) return left[0];
  report(
    "filter-needs-default-channel",
    `the default channel ${quote(own)} is cut; set the package's defaultChannel, in ${list}, to one of ${listOf(left)}`,
  );
  return own;
}

export function listOf(names: string[]): string {
  return firstFew(names.map(quote), NAMES_SHOWN);
}
