import type { BundleAspect, Diff, NameChanges, PackageDiff } from "../../api/content.ts";
import { clip, countOf, firstFew, printable } from "../../runtime/wording.ts";

const NO_CHANGE = "no package changed";
const WIDTH = 100;
const MAX_PHRASE_CHARACTERS = 250;
const LISTED_PACKAGES = 8;

const ASPECT_WORDS: [aspect: BundleAspect, label: string, noun: string][] = [
  ["image", "Another image", "image"],
  ["relatedImages", "Other related images", "related images"],
  ["apis", "Other APIs", "APIs"],
  ["dependencies", "Other dependencies", "dependencies"],
  ["properties", "Other properties", "properties"],
];

/** One short line, for a status or an Event. Channels and bundles are counted in the packages that both sides have. */
export function summariseDiff({ packages }: Diff): string {
  const { changed } = packages;
  const parts = [
    labelled("packages", tally([packages])),
    labelled("channels", tally(changed.map(({ channels }) => channels))),
    labelled("bundles", tally(changed.map(({ bundles }) => bundles))),
    counted(changed.flatMap(({ movedHeads }) => movedHeads).length, "head", " moved"),
    counted(changed.filter(({ defaultChannel }) => defaultChannel).length, "default channel", " changed"),
    counted(changed.flatMap(({ newDeprecations }) => newDeprecations).length, "new deprecation"),
    counted(changed.flatMap(strandedOf).length, "version", " stranded"),
  ];
  return parts.filter(Boolean).join("; ") || NO_CHANGE;
}

/** What the Guarded policy holds an update for, as phrases that follow "it". Empty when the update is harmless. */
export function removalsOf({ packages: { removed, changed } }: Diff): string[] {
  const phrase = (verb: string, noun: string, names: string[]): string[] =>
    names.length === 0
      ? []
      : [`${verb} ${countOf(names.length, noun)} (${clip(printable(firstFew(names)), MAX_PHRASE_CHARACTERS)})`];
  return [
    ...phrase("removes", "package", removed),
    ...phrase("removes", "channel", changed.flatMap(removedChannelsOf)),
    ...phrase("strands", "version", changed.flatMap(strandedOf)),
  ];
}

/** The diff for people: one screen or, with `detail`, every change. It ends with a newline. */
export function renderDiff(diff: Diff, options: { detail?: boolean } = {}): string {
  const { added, removed, changed } = diff.packages;
  if (added.length + removed.length + changed.length === 0) return "No package changed.\n";
  const sections = [totals(diff), ...(options.detail ? details(diff) : overview(diff))];
  const blocks = sections.filter((lines) => lines.length > 0).map((lines) => lines.map(printable).join("\n"));
  return `${blocks.join("\n\n")}\n`;
}

function strandedOf({ stranded }: PackageDiff): string[] {
  return [...new Set(stranded.map(({ bundle }) => bundle))];
}

/** A server of the first release sends no `bundleChanges`. */
function bundlesWith(aspect: BundleAspect, { bundleChanges = [] }: Partial<PackageDiff>): string[] {
  return bundleChanges.filter(({ changes }) => changes.includes(aspect)).map(({ bundle }) => bundle);
}

function removedChannelsOf({ name, channels }: PackageDiff): string[] {
  return channels.removed.map((channel) => `${name}/${channel}`);
}

function tally(changes: Record<keyof NameChanges, unknown[]>[]): string {
  return (["added", "removed", "changed"] as const)
    .map((kind) => ({ kind, count: changes.reduce((sum, each) => sum + each[kind].length, 0) }))
    .flatMap(({ kind, count }) => (count > 0 ? `${count} ${kind}` : []))
    .join(", ");
}

function labelled(label: string, text: string): string {
  return text && `${label}: ${text}`;
}

function counted(count: number, noun: string, after = ""): string {
  return count > 0 ? countOf(count, noun) + after : "";
}

function aligned(rows: [label: string, text: string][], indent = ""): string[] {
  const filled = rows.filter(([, text]) => text);
  const width = filled.reduce((widest, [label]) => Math.max(widest, label.length), 0);
  return filled.map(([label, text]) => `${indent}${label.padEnd(width)}  ${text}`);
}

function totals({ packages }: Diff): string[] {
  const described = packages.changed.flatMap((each) => bundlesWith("metadata", each)).length;
  return aligned([
    ["Packages", tally([packages])],
    ["Channels", tally(packages.changed.map(({ channels }) => channels))],
    ["Bundles", tally(packages.changed.map(({ bundles }) => bundles))],
    ["", described > 0 ? `${described} of the changed bundles differ only in descriptive metadata` : ""],
  ]);
}

function overview({ packages: { added, removed, changed } }: Diff): string[][] {
  const row = (label: string, names: string[]): [string, string] => [
    `${label} (${names.length})`,
    fit(names, WIDTH - 28),
  ];
  const events = aligned([
    row("Removed packages", removed),
    row("Removed channels", changed.flatMap(removedChannelsOf)),
    row("Stranded versions", changed.flatMap(strandedOf)),
    ...ASPECT_WORDS.map(([aspect, label]) =>
      row(
        label,
        changed.flatMap((each) => bundlesWith(aspect, each)),
      ),
    ),
    row(
      "New deprecations",
      changed.flatMap(({ name, newDeprecations }) => newDeprecations.map((each) => each.name ?? name)),
    ),
    row(
      "Default channels",
      changed.flatMap(({ name, defaultChannel }) => (defaultChannel ? `${name} (${move(defaultChannel)})` : [])),
    ),
    row("Added packages", added),
  ]);
  const listed = changed.toSorted((a, b) => b.movedHeads.length - a.movedHeads.length).slice(0, LISTED_PACKAGES);
  const rows = aligned(
    listed.map((each) => [each.name, headline(each)]),
    "  ",
  ).map((line) => clip(line, WIDTH));
  if (changed.length > listed.length) rows.push(`  and ${changed.length - listed.length} more`);
  return [events, rows.length > 0 ? ["Changed packages", ...rows] : [], ["Add --detail to see every change."]];
}

/** As many names as fit the width, and at least one. */
function fit(names: string[], width: number): string {
  let few = 1;
  while (few < names.length && firstFew(names, few + 1).length <= width) few++;
  return firstFew(names, few);
}

function move({ from = "none", to = "none" }: { from?: string; to?: string }): string {
  return `${from} -> ${to}`;
}

function headline({ name, movedHeads, bundles, channels }: PackageDiff): string {
  const head = movedHeads.at(-1);
  if (!head)
    return labelled("bundles", tally([bundles])) || labelled("channels", tally([channels])) || "metadata changed";
  const short = (bundle?: string): string | undefined => bundle?.replace(`${name}.`, "");
  const others = counted(movedHeads.length - 1, "more head");
  return `${head.channel}: ${move({ from: short(head.from), to: short(head.to) })}${others && ` and ${others}`}`;
}

function details({ packages: { added, removed, changed } }: Diff): string[][] {
  return [
    removed.map((name) => `Removed package ${name}`),
    added.map((name) => `Added package ${name}`),
    ...changed.map((each) => [`Changed package ${each.name}`, ...aligned(changesIn(each), "  ")]),
  ];
}

function changesIn(diff: PackageDiff): [string, string][] {
  const rows = (label: string, texts: string[]): [string, string][] => texts.map((text) => [label, text]);
  const named = (noun: string, changes: NameChanges): [string, string][] =>
    (["added", "removed", "changed"] as const).flatMap((kind) => rows(`${noun} ${kind}`, changes[kind]));
  return [
    ...rows("metadata", diff.metadataChanged ? ["changed"] : []),
    ...rows("default channel", diff.defaultChannel ? [move(diff.defaultChannel)] : []),
    ...rows(
      "head moved",
      diff.movedHeads.map((head) => `${head.channel}: ${move(head)}`),
    ),
    ...rows(
      "stranded",
      diff.stranded.map(({ channel, bundle }) => `${channel}: ${bundle}`),
    ),
    ...rows(
      "deprecated",
      diff.newDeprecations.map(({ name, message }) => `${name ?? diff.name}: ${message.replace(/\s+/g, " ").trim()}`),
    ),
    ...named("channel", diff.channels),
    ...named("bundle", { ...diff.bundles, changed: changedBundles(diff) }),
  ];
}

function changedBundles({
  bundles,
  bundleChanges = [],
}: Partial<PackageDiff> & Pick<PackageDiff, "bundles">): string[] {
  const changesOf = new Map(bundleChanges.map(({ bundle, changes }) => [bundle, changes]));
  const lines = bundles.changed.flatMap((bundle) => {
    const changes = changesOf.get(bundle) ?? [];
    const nouns = ASPECT_WORDS.filter(([aspect]) => changes.includes(aspect)).map(([, , noun]) => noun);
    return changes.includes("metadata") ? [] : [bundle, nouns.join(", ")].filter(Boolean).join(": ");
  });
  const described = bundles.changed.length - lines.length;
  return described > 0 ? [...lines, `${described} only in descriptive metadata`] : lines;
}
