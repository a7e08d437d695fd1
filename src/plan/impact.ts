import type { BundleGraph, PackageGraph } from "../fbc/graph.ts";
import { parseVersion } from "../fbc/version.ts";
import { firstFew, quote } from "../fbc/wording.ts";
import { type Candidate, compareReleases } from "./candidates.ts";
import { matchedBy, type OlmCatalog, type UnreadableCatalog, unreadableFor, usedBy } from "./catalog.ts";
import type { Extension } from "./extension.ts";
import { type ExtensionPlan, isFailure, planOf } from "./plan.ts";
import { type Resolution, resolve } from "./resolve.ts";

export type Harm = "Unresolvable" | "ImageChanged" | "CatalogChanged" | "Downgrade" | "ApiRemoved";

export interface ExtensionImpact {
  name: string;
  package: string;
  before: ExtensionPlan;
  after: ExtensionPlan;
  harms: Harm[];
  /** A sentence for each harm, in the same order. */
  reasons: string[];
}

export interface Impact {
  /** Those whose plan changes. */
  extensions: ExtensionImpact[];
  /** The unreadable catalogs that are used by an extension whose package changes. With any, the impact is not known. */
  unreadable: UnreadableCatalog[];
}

/** An extension under one set of catalogs. */
interface Side extends Resolution {
  plan: ExtensionPlan;
  /** The installed bundle, as the catalogs describe it. */
  own?: { catalog: string; graph: PackageGraph; bundle: BundleGraph };
}

/** What changes for the extensions when the catalogs change from `before` to `after`. */
export function impact(
  extensions: readonly Extension[],
  before: readonly OlmCatalog[],
  after: readonly OlmCatalog[],
): Impact {
  const touched = extensions.filter((extension) => inputsOf(extension, before) !== inputsOf(extension, after));
  const unreadable = [...unreadableFor(touched, before), ...unreadableFor(touched, after)];
  return {
    extensions: touched.flatMap((extension) => {
      const earlier = sideOf(extension, before);
      return compare(extension, earlier, sideOf(extension, after, earlier.own?.catalog));
    }),
    unreadable: [...new Map(unreadable.map((each) => [each.catalog, each])).values()],
  };
}

export function isHarmed({ harms }: ExtensionImpact): boolean {
  return harms.length > 0;
}

/** Equal where the plans must be. */
function inputsOf(extension: Extension, catalogs: readonly OlmCatalog[]): string {
  const inputs = matchedBy(extension, catalogs).map(({ name, priority, unavailable = false, unreadable, packages }) => {
    const graph = packages.get(extension.package);
    const hashes = graph && [graph, ...graph.channels, ...graph.bundles].map(({ hash }) => hash);
    return [name, priority, unavailable, unreadable, hashes];
  });
  return JSON.stringify(inputs);
}

/** `home` is the catalog in which the other side found the installed bundle. */
function sideOf(extension: Extension, catalogs: readonly OlmCatalog[], home?: string): Side {
  const resolution = resolve(extension, catalogs);
  const { steps, end } = resolution;
  // No status says which catalog it came from. The likeliest is the one that OLM turns to first.
  const first = steps[0] ?? ("pick" in end ? end.pick : undefined);
  const others = usedBy(extension, catalogs).filter(({ name }) => home === undefined || name === home);
  const [own] = [...(first ? [first.catalog] : []), ...others].flatMap((catalog) => {
    const graph = catalog.packages.get(extension.package);
    const bundle = graph?.bundles.find(({ name }) => name === extension.installed?.name);
    return graph && bundle ? { catalog: catalog.name, graph, bundle } : [];
  });
  return { ...resolution, plan: planOf(extension, catalogs, resolution), own };
}

function compare(extension: Extension, before: Side, after: Side): ExtensionImpact | [] {
  const known = new Set(before.steps.map(({ bundle }) => bundle.name));
  const isNew = ({ bundle }: Candidate): boolean => !known.has(bundle.name);
  const reasons: [Harm, string | undefined][] = [
    ["Unresolvable", isFailure(after.plan.outcome) && !isFailure(before.plan.outcome) ? after.plan.message : undefined],
    ["ImageChanged", imageChange(before.own?.bundle, after.own?.bundle)],
    ["CatalogChanged", catalogChange(before.plan, after.plan)],
    ["Downgrade", downgrade(extension, after.steps, isNew)],
    ["ApiRemoved", apiRemoval(before.own ?? after.own, after.steps.filter(isNew))],
  ];
  const found = reasons.flatMap(([harm, reason]) => (reason ? { harm, reason } : []));
  if (found.length === 0 && gistOf(before.plan) === gistOf(after.plan)) return [];
  return {
    name: extension.name,
    package: extension.package,
    before: before.plan,
    after: after.plan,
    harms: found.map(({ harm }) => harm),
    reasons: found.map(({ reason }) => reason),
  };
}

function gistOf({ steps, outcome, catalog, warnings }: ExtensionPlan): string {
  return JSON.stringify([steps, outcome, catalog, warnings]);
}

function imageChange(before?: BundleGraph, after?: BundleGraph): string | undefined {
  if (!before || !after || before.image === after.image) return undefined;
  return `the image of the installed ${quote(after.name)} changes from ${quote(before.image ?? "")} to ${quote(after.image ?? "")}`;
}

function catalogChange(before: ExtensionPlan, after: ExtensionPlan): string | undefined {
  const from = before.catalog ?? before.steps.at(-1)?.catalog;
  const to = after.catalog ?? after.steps.at(-1)?.catalog;
  return from && to && from !== to ? `it would come from catalog ${quote(to)} in place of ${quote(from)}` : undefined;
}

function downgrade(
  { installed }: Extension,
  steps: Candidate[],
  isNew: (step: Candidate) => boolean,
): string | undefined {
  let previous = installed?.version ?? "";
  for (const step of steps) {
    const from = parseVersion(previous);
    if (isNew(step) && from && step.version && compareReleases(step.version, from) < 0) {
      return `it would go down from ${previous} to ${step.bundle.version}`;
    }
    previous = step.bundle.version ?? "";
  }
  return undefined;
}

function apiRemoval(own: Side["own"], steps: Candidate[]): string | undefined {
  const apisOf = ({ graph, bundle }: Pick<Candidate, "graph" | "bundle">): string[] =>
    graph.apis?.[bundle.apisHash ?? ""] ?? [];
  const provided = own ? apisOf(own) : [];
  const checked = new Set<string | undefined>();
  for (const step of steps) {
    if (checked.has(step.bundle.apisHash)) continue;
    checked.add(step.bundle.apisHash);
    const kept = new Set(apisOf(step));
    const dropped = provided.filter((api) => !kept.has(api));
    if (dropped.length > 0) return `${quote(step.bundle.name)} no longer provides ${firstFew(dropped.map(quote))}`;
  }
  return undefined;
}
