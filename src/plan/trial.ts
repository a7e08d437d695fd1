// A check by someone who may hold only part of a cluster, and so must tell which extensions it says nothing about.
import { quote } from "../runtime/wording.ts";
import { type OlmCatalog, unreadableFor, usedBy } from "./catalog.ts";
import { explain } from "./explain.ts";
import type { Extension } from "./extension.ts";
import { type Doubt, type Impact, impactOfEdit, isHarmed, joinImpacts } from "./impact.ts";
import { resolve } from "./resolve.ts";

export interface GivenExtension extends Extension {
  /** As with a manifest from git, which does not tell whether anything is installed. */
  hasNoStatus?: boolean;
}

/** One extension, and the catalogs that it has before and after a change. */
export interface Trial {
  extension: GivenExtension;
  /** The extension before, where the change edits it. */
  earlier?: Extension;
  before: readonly OlmCatalog[];
  after: readonly OlmCatalog[];
  /** Whether it counts as harmed unless it settles on a bundle. */
  mustSettle?: boolean;
}

export interface Coverage {
  /** How many extensions were checked. */
  total: number;
  unchecked: { name: string; reason: string }[];
  /** The bundles that were taken as installed. */
  assumed: { name: string; bundle: string; version: string }[];
}

/** With no status, it is taken to run what it would settle on under those catalogs. */
export function assumingInstalled(extension: GivenExtension, catalogs: readonly OlmCatalog[]): GivenExtension {
  if (!extension.hasNoStatus) return extension;
  const { reached, end } = resolve(extension, catalogs);
  return end.kind === "settled" ? { ...extension, installed: reached } : extension;
}

/** The impact on OLM v0's Subscriptions, and how many there are. */
export type OnSubscriptions = Impact & { total: number };

export function runTrials(trials: readonly Trial[], v0?: OnSubscriptions): Impact & Coverage {
  const impacts = trials.map(({ extension, earlier = extension, before, after, mustSettle = false }) => {
    // OLM keeps what is installed while no catalog is selected, but no longer repairs or upgrades it.
    const isCutOff = hasPackage(earlier, before) && usedBy(extension, after).length === 0;
    return impactOfEdit(
      { extension: earlier, catalogs: before },
      { extension, catalogs: after },
      mustSettle || isCutOff,
    );
  });
  return withCoverage(joinImpacts(v0 ? [...impacts, v0] : impacts), trials, v0?.total);
}

/** An extension that was not checked makes the impact unknown if the change may bear on it, or if all are such. */
export function withCoverage(impact: Impact, trials: readonly Trial[], subscriptions = 0): Impact & Coverage {
  const harmed = new Set(impact.extensions.filter(isHarmed).map(({ name }) => name));
  const gaps = trials.flatMap((trial) => {
    const { name } = trial.extension;
    const gap = harmed.has(name) ? undefined : gapOf(trial);
    return gap ? { name, ...gap } : [];
  });
  const total = trials.length - gaps.length + subscriptions;
  const doubts: Doubt[] = gaps.flatMap(({ name, reason, matters }) => (matters ? { extension: name, reason } : []));
  if (total === 0)
    doubts.push({ reason: trials.length > 0 ? "no extension could be checked" : "no extension was found" });
  return {
    ...joinImpacts([impact, { extensions: [], unreadable: [], doubts }]),
    total,
    unchecked: gaps.map(({ name, reason }) => ({ name, reason })),
    assumed: trials.flatMap(({ extension: { name, hasNoStatus, installed } }) =>
      hasNoStatus && installed ? { name, bundle: installed.name, version: installed.version } : [],
    ),
  };
}

export function hasPackage(extension: Extension, catalogs: readonly OlmCatalog[]): boolean {
  return usedBy(extension, catalogs).some(({ packages }) => packages.has(extension.package));
}

function gapOf(trial: Trial): { reason: string; matters: boolean } | undefined {
  const { extension, earlier = extension, before, after } = trial;
  const both = [...before, ...after];
  if (usedBy(extension, both).length === 0)
    return { reason: "its selector matches none of the catalogs", matters: packageChanges(trial) };
  if (!hasPackage(extension, both)) {
    const which =
      unreadableFor([extension], both).length > 0 ? "that it selects and that can be read" : "that it selects";
    return { reason: `no catalog ${which} has package ${quote(extension.package)}`, matters: false };
  }
  const resolution = resolve(earlier, before);
  const why = (): string => explain(earlier, before, resolution);
  if (["invalidRange", "invalidSelector"].includes(resolution.end.kind) && earlier === extension)
    return { reason: why(), matters: packageChanges(trial) };
  if (!extension.hasNoStatus || extension.installed) return undefined;
  if (before.length === 0 || before === after)
    return { reason: "it has no status, and there is no old catalog to tell what it runs", matters: false };
  if (!hasPackage(extension, before) && resolve(extension, after).end.kind === "settled") return undefined;
  return {
    reason: `it has no status, and the old catalogs give it no bundle: ${why()}`,
    matters: packageChanges(trial),
  };
}

function packageChanges({ extension, before, after }: Trial): boolean {
  const [first, second] = [before, after].map((catalogs) =>
    JSON.stringify(
      catalogs
        .filter(({ packages }) => packages.has(extension.package))
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .map(({ name, priority, packages }) => [name, priority, packages.get(extension.package)]),
    ),
  );
  return first !== second;
}
