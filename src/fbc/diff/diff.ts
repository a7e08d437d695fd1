import type { BundleAspect, Diff, NameChanges, PackageDiff } from "../../api/content.ts";
import {
  type BundleGraph,
  type ChannelEntry,
  type ChannelGraph,
  type Deprecation,
  type PackageGraph,
  supersededBy,
} from "../graph/graph.ts";
import { RangeIndex } from "../versions/range-index.ts";
import { parseVersion, type Version } from "../versions/version.ts";

export function diffGraphs(from: PackageGraph[], to: PackageGraph[]): Diff {
  const { added, removed, pairs } = pairByName(from, to);
  const changed = pairs.map(([before, after]) => diffPackage(before, after)).filter((diff) => diff !== undefined);
  return { packages: { added, removed, changed } };
}

/** Only what it says of the packages that are kept. */
export function narrowDiff({ packages: { added, removed, changed } }: Diff, keeps: (name: string) => boolean): Diff {
  const kept = changed.filter(({ name }) => keeps(name));
  return { packages: { added: added.filter(keeps), removed: removed.filter(keeps), changed: kept } };
}

function pairByName<T extends { name: string }>(
  from: T[],
  to: T[],
): Omit<NameChanges, "changed"> & { pairs: [T, T][] } {
  const before = new Map(from.map((item) => [item.name, item]));
  const after = new Set(to.map(({ name }) => name));
  return {
    added: [...after].filter((name) => !before.has(name)),
    removed: [...before.keys()].filter((name) => !after.has(name)),
    pairs: to.flatMap((item): [T, T][] => {
      const earlier = before.get(item.name);
      return earlier ? [[earlier, item]] : [];
    }),
  };
}

function changesOf<T extends { name: string; hash: string }>(from: T[], to: T[]): NameChanges {
  const { added, removed, pairs } = pairByName(from, to);
  return { added, removed, changed: pairs.filter(([a, b]) => a.hash !== b.hash).map(([{ name }]) => name) };
}

function diffPackage(from: PackageGraph, to: PackageGraph): PackageDiff | undefined {
  const channels = changesOf(from.channels, to.channels);
  const bundles = changesOf(from.bundles, to.bundles);
  const metadataChanged = from.hash !== to.hash;
  const touched = [channels, bundles].some(
    ({ added, removed, changed }) => added.length + removed.length + changed.length,
  );
  if (!touched && !metadataChanged) return undefined;

  const { pairs } = pairByName(from.channels, to.channels);
  const versions = new Map([...to.bundles, ...from.bundles].map(({ name, version }) => [name, version]));
  const deprecated = new Set(from.deprecations.map(referenceOf));
  return {
    name: to.name,
    metadataChanged,
    ...(from.defaultChannel !== to.defaultChannel && {
      defaultChannel: { from: from.defaultChannel, to: to.defaultChannel },
    }),
    channels,
    bundles,
    bundleChanges: pairByName(from.bundles, to.bundles)
      .pairs.filter(([a, b]) => a.hash !== b.hash)
      .map(([a, b]) => ({ bundle: b.name, changes: aspectsOf(a, b) })),
    movedHeads: pairs
      .filter(([a, b]) => a.head !== b.head)
      .map(([a, b]) => ({ channel: b.name, from: a.head, to: b.head })),
    newDeprecations: to.deprecations.filter((deprecation) => !deprecated.has(referenceOf(deprecation))),
    stranded: pairs.flatMap(([a, b]) => strandedIn(a, b, versions).map((bundle) => ({ channel: b.name, bundle }))),
  };
}

const ASPECTS: [BundleAspect, (keyof BundleGraph)[]][] = [
  ["image", ["image"]],
  ["relatedImages", ["relatedImages"]],
  ["apis", ["apisHash"]],
  ["dependencies", ["dependenciesHash"]],
  ["properties", ["version", "release", "propertiesHash", "installModes", "missingModes", "ownsApiServices"]],
];

function aspectsOf(from: BundleGraph, to: BundleGraph): BundleAspect[] {
  const differs = (field: keyof BundleGraph): boolean => JSON.stringify(from[field]) !== JSON.stringify(to[field]);
  const aspects = ASPECTS.filter(([, fields]) => fields.some(differs)).map(([aspect]) => aspect);
  return aspects.length > 0 ? aspects : ["metadata"];
}

function referenceOf({ schema, name = "" }: Deprecation): string {
  return `${schema}/${name}`;
}

/** What a cluster may have installed from the channel, or could upgrade through it, and from which nothing leads on. */
function strandedIn(from: ChannelGraph, to: ChannelGraph, versions: Map<string, string | undefined>): string[] {
  const hadWay = waysOn(from, versions);
  const hasWay = waysOn(to, versions);
  const listed = new Set(to.entries.map(({ name }) => name));
  const known = new Set([...from.entries.map(({ name }) => name), ...supersededBy(from.entries)]);
  return [...known].filter((name) => name && name !== to.head && !hasWay(name) && (!listed.has(name) || hadWay(name)));
}

function waysOn({ entries }: ChannelGraph, versions: Map<string, string | undefined>): (name: string) => boolean {
  const superseded = supersededBy(entries);
  let ranges: RangeIndex<ChannelEntry> | undefined;
  return (name) => {
    if (superseded.has(name)) return true;
    const version = parseVersion(versions.get(name) ?? "") ?? versionInName(name);
    ranges ??= new RangeIndex(entries);
    return version !== undefined && ranges.find(version, (entry) => entry.name !== name) !== undefined;
  };
}

/** A bundle that neither revision holds is known only by its name, by custom `PACKAGE.vVERSION`. */
function versionInName(name: string): Version | undefined {
  return parseVersion(name.replace(/^.*?[.-]v?(?=\d+\.\d+\.\d)/, ""));
}
