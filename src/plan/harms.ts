import type { BundleHarm } from "../api/bundle.ts";
import { type Leg, legsOf } from "./route.ts";
import { firstFew, quote } from "../runtime/wording.ts";
import { isLower, versionKey } from "./candidates.ts";
import { explain } from "./explain.ts";
import type { Extension, KnownBundle } from "./extension.ts";
import { describe, homeOf, recalled } from "./known-bundles.ts";
import { isFailure } from "./plan.ts";
import type { Hop, Reach, Side } from "./side.ts";

export type Harm =
  | "Unresolvable"
  | "Stranded"
  | "ImageChanged"
  | "CatalogChanged"
  | "Downgrade"
  | "ApiRemoved"
  | "RegistryChanged"
  | BundleHarm;

export interface Change {
  extension: Extension;
  before: Side;
  after: Side;
  /** Whether it counts as harmed unless it settles on a bundle, however it stood before. */
  mustSettle: boolean;
}

interface Compared extends Change {
  /** What runs, and then each bundle that OLM may reach before it has the new catalogs. */
  starts: KnownBundle[];
  runs: KnownBundle | undefined;
  was: Reach;
  will: Reach;
}

/** The harms that a change newly brings, each with a sentence, and why there may be more than can be seen. */
export function harmsOf(change: Change): { harms: [Harm, string][]; doubt?: string; was: Leg[]; will: Leg[] } {
  const { extension, before, after } = change;
  const runs = runningBundle(change);
  const underWay = extension.isRollingOut ? extension.remembered?.next : undefined;
  const { steps, end } = before.resolution;
  // With no step to take, OLM still applies the image that the catalog now gives the installed version.
  const isRebuilt = end.kind === "settled" && steps.length === 0 && end.pick.bundle.image !== runs?.image;
  const path = isRebuilt ? [end.pick] : steps;
  const starts = [runs, underWay, ...path.map(describe)].filter((start) => start !== undefined);
  const compared = { ...change, runs, starts, was: before.reach(starts), will: after.reach(starts) };
  const reasons: [Harm, string | undefined][] = [
    ["Unresolvable", failure(compared)],
    ["ImageChanged", imageChange(compared)],
    ["CatalogChanged", catalogChange(compared)],
    ["Downgrade", downgrade(compared)],
    ["ApiRemoved", apiRemoval(compared)],
    ["RegistryChanged", registryChange(compared)],
  ];
  return {
    harms: reasons.flatMap(([harm, reason]): [Harm, string][] => (reason ? [[harm, reason]] : [])),
    doubt: extension.doubt ?? doubtOf(compared),
    was: legsOf(runs, before, compared.was.hops),
    will: legsOf(runs, after, compared.will.hops),
  };
}

/** The status is right about the image. Where nothing else has described the bundle, the new catalogs must do. */
export function runningBundle({ extension, before, after }: Omit<Change, "mustSettle">): KnownBundle | undefined {
  const { installed } = extension;
  if (!installed) return undefined;
  const known = recalled(extension) ?? before.describe(installed) ?? after.describe(installed);
  return { ...known, ...installed, catalog: known?.catalog ?? homeOf(extension) };
}

function failure({ extension, before, after, mustSettle, runs, will }: Compared): string | undefined {
  const { outcome, message } = after.plan;
  const failedBefore = isFailure(before.plan.outcome);
  if (isFailure(outcome) && !failedBefore) return message;
  if (mustSettle && after.resolution.end.kind !== "settled") return `nothing shows that it is safe: ${message}`;
  if (failedBefore) {
    if (before.bundles.hasPackage && !after.bundles.hasPackage)
      return `it fails already, and loses its package: ${message}`;
    const isWithdrawn = runs && before.bundles.find(runs).length > 0 && after.bundles.find(runs).length === 0;
    return isWithdrawn && isFailure(outcome)
      ? `it fails already, and loses ${quote(runs.name)}: ${message}`
      : undefined;
  }
  const stranded = will.ends.find(({ end }) => end.kind !== "settled" && end.kind !== "noCatalog");
  if (!stranded) return undefined;
  const why = explain(extension, after.catalogs, { steps: [], ...stranded });
  return `OLM may yet move it to ${quote(stranded.start.name)}, and then ${why}`;
}

function imageChange(compared: Compared): string | undefined {
  const hop = newHops(compared).find(
    ({ from, to }) => isSameVersion(from, to) && from.image !== undefined && from.image !== to.image,
  );
  if (!hop) return undefined;
  const { from, to } = hop;
  const subject =
    from === compared.runs ? `the installed ${quote(from.name)}` : `${quote(from.name)}, which OLM may yet install,`;
  return `the image of ${subject} changes from ${quote(from.image ?? "")} to ${quote(to.image ?? "")}`;
}

function catalogChange({ extension, before, after }: Compared): string | undefined {
  const from = before.plan.catalog ?? before.plan.steps.at(-1)?.catalog ?? homeOf(extension);
  const to = after.plan.catalog ?? after.plan.steps.at(-1)?.catalog;
  return from && to && from !== to ? `it would come from catalog ${quote(to)} in place of ${quote(from)}` : undefined;
}

function downgrade(compared: Compared): string | undefined {
  const hop = newHops(compared).find(({ from, to }) => isLower(to, from));
  if (!hop) return undefined;
  const [from, to] = [hop.from, hop.to].map(({ version, release }) =>
    release ? `${version} release ${release}` : version,
  );
  return `it would go down from ${from} to ${to}`;
}

function apiRemoval({ starts, was, will }: Compared): string | undefined {
  const dropped = ({ from, to }: Hop): string[] => {
    if (from.apis === to.apis) return [];
    const kept = new Set(to.apis);
    return from.apis?.filter((api) => !kept.has(api)) ?? [];
  };
  const guarded = new Set([...new Set(starts.map(({ apis }) => apis))].flatMap((apis) => apis ?? []));
  const droppedAnyway = new Set(was.hops.flatMap((hop) => dropped(hop).map((api) => `${api} ${hopKey(hop)}`)));
  const goneAnyway = new Set(was.hops.filter(({ from, to }) => !isSameVersion(from, to)).flatMap(dropped));
  for (const hop of will.hops) {
    const isNews = (api: string): boolean => !goneAnyway.has(api) && !droppedAnyway.has(`${api} ${hopKey(hop)}`);
    const lost = dropped(hop).filter((api) => guarded.has(api) && isNews(api));
    if (lost.length > 0) return `${quote(hop.to.name)} no longer provides ${firstFew(lost.map(quote))}`;
  }
  return undefined;
}

function registryChange({ before, starts, will }: Compared): string | undefined {
  const used = new Set([...starts, ...before.bundles.all()].flatMap(({ image }) => (image ? registryOf(image) : [])));
  const { to } = will.hops.find(({ to: { image } }) => used.size > 0 && image && !used.has(registryOf(image))) ?? {};
  if (!to?.image) return undefined;
  return `${quote(to.name)} is in the registry ${quote(registryOf(to.image))}, but the package has come from ${firstFew([...used].map(quote))}`;
}

export function registryOf(image: string): string {
  const [first = "", ...rest] = image.split("/");
  return rest.length > 0 && (/[.:]/.test(first) || first === "localhost") ? first.toLowerCase() : "docker.io";
}

function doubtOf(compared: Compared): string | undefined {
  const { extension, before, runs } = compared;
  if (extension.isRollingOut && !extension.remembered?.next && before.resolution.steps.length === 0) {
    return "OLM is rolling out a bundle that the catalogs no longer offer it";
  }
  if (runs && !runs.apis && newHops(compared).length > 0) {
    return "no catalog describes the installed bundle, so the APIs that an upgrade must keep are not known";
  }
  return undefined;
}

function newHops({ was, will }: Compared): Hop[] {
  const known = new Set(was.hops.map(hopKey));
  return will.hops.filter((hop) => !known.has(hopKey(hop)));
}

function hopKey({ from, to }: Hop): string {
  return JSON.stringify([from.name, from.image, versionKey(to), to.image]);
}

function isSameVersion(a: KnownBundle, b: KnownBundle): boolean {
  return a.name === b.name || versionKey(a) === versionKey(b);
}
