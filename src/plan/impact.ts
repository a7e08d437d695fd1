import { matchedBy, type OlmCatalog, type UnreadableCatalog, unreadableFor } from "./catalog.ts";
import type { Extension } from "./extension.ts";
import { type Harm, harmsOf } from "./harms.ts";
import type { ExtensionPlan } from "./plan.ts";
import { type Installer, type Leg, legKey } from "./route.ts";
import { Side } from "./side.ts";
import { type WayRound, wayRoundOf } from "./way-round.ts";

export interface ExtensionImpact {
  name: string;
  package: string;
  before: ExtensionPlan;
  after: ExtensionPlan;
  harms: Harm[];
  /** A sentence for each harm, in the same order. */
  reasons: string[];
  /** What to add to the Catalog's `spec.packages` so that this package stays as it is, and the rest can go out. */
  wayRound?: WayRound;
}

/** Something that could not be told. `reason` names no extension, since anyone may read it in a status. */
export interface Doubt {
  extension?: string;
  reason: string;
}

export interface Impact {
  /** Those whose plan changes, or that are harmed. */
  extensions: ExtensionImpact[];
  /** The unreadable catalogs that are used by an extension whose package changes. */
  unreadable: UnreadableCatalog[];
  doubts: Doubt[];
  /** The extensions that get a new step, for a look inside its bundles. */
  routes?: ChangedRoute[];
  /** Set when it has been decided not to look inside them. */
  catalogOnly?: true;
}

/** The legs that OLM may take an extension along, before and after a change. */
export interface ChangedRoute {
  extension: Installer;
  /** As the catalogs alone give it. It is among the impact's extensions only if they show a difference. */
  impact: ExtensionImpact;
  was: Leg[];
  will: Leg[];
  wayRound(): WayRound | undefined;
}

export const NO_IMPACT: Impact = { extensions: [], unreadable: [], doubts: [] };

/**
 * What changes for the extensions when the catalogs change from `before` to `after`.
 * Those that `mustSettle` names count as harmed unless they then settle on a bundle.
 */
export function impact(
  extensions: readonly Extension[],
  before: readonly OlmCatalog[],
  after: readonly OlmCatalog[],
  mustSettle: ReadonlySet<string> = new Set(),
): Impact {
  return joinImpacts(
    extensions.map((extension) =>
      impactOfEdit({ extension, catalogs: before }, { extension, catalogs: after }, mustSettle.has(extension.name)),
    ),
  );
}

/** An extension and its catalogs, at one time. */
export interface Setting {
  extension: Extension;
  catalogs: readonly OlmCatalog[];
}

/** The impact on one extension, whose spec may change along with the catalogs. */
export function impactOfEdit(before: Setting, after: Setting, mustSettle: boolean): Impact {
  if (!mustSettle && inputsOf(before) === inputsOf(after)) return NO_IMPACT;
  const unreadable = [before, after].flatMap(({ extension, catalogs }) => unreadableFor([extension], catalogs));
  return { ...impactOn(before, after, mustSettle), unreadable };
}

export function joinImpacts(impacts: Impact[]): Impact {
  return {
    extensions: impacts.flatMap(({ extensions }) => extensions),
    unreadable: [...new Map(impacts.flatMap(({ unreadable }) => unreadable).map((it) => [it.catalog, it])).values()],
    doubts: impacts.flatMap(({ doubts }) => doubts),
    routes: impacts.flatMap(({ routes = [] }) => routes),
  };
}

export function isHarmed({ harms }: ExtensionImpact): boolean {
  return harms.length > 0;
}

/** Equal where the plans must be. */
function inputsOf({ extension, catalogs }: Setting): string {
  const inputs = matchedBy(extension, catalogs).map(({ name, priority, unavailable = false, unreadable, packages }) => {
    const graph = packages.get(extension.package);
    const hashes = graph && [graph, ...graph.channels, ...graph.bundles].map(({ hash }) => hash);
    return [name, priority, unavailable, unreadable, hashes];
  });
  const { version, channels, selfCertified, installMode } = extension;
  return JSON.stringify([version, channels, selfCertified, installMode, inputs]);
}

function impactOn(earlier: Setting, { extension, catalogs }: Setting, mustSettle: boolean): Impact {
  const [before, after] = [new Side(earlier.extension, earlier.catalogs), new Side(extension, catalogs)];
  const { harms, doubt, was, will } = harmsOf({ extension, before, after, mustSettle });
  const wayRound = (): WayRound | undefined => wayRoundOf({ extension, before, after, mustSettle });
  const found: ExtensionImpact = {
    name: extension.name,
    package: extension.package,
    before: before.plan,
    after: after.plan,
    harms: harms.map(([harm]) => harm),
    reasons: harms.map(([, reason]) => reason),
    ...(harms.length > 0 && { wayRound: wayRound() }),
  };
  const known = new Set(was.map(legKey));
  const hasNewLeg = will.some((leg) => !known.has(legKey(leg)));
  return {
    extensions: isHarmed(found) || !isSamePlan(before.plan, after.plan) ? [found] : [],
    routes: hasNewLeg ? [{ extension, impact: found, was, will, wayRound }] : [],
    unreadable: [],
    doubts: doubt ? [{ extension: extension.name, reason: doubt }] : [],
  };
}

export function isSamePlan(a: ExtensionPlan, b: ExtensionPlan): boolean {
  const [first, second] = [a, b].map(({ steps, outcome, catalog, warnings }) =>
    JSON.stringify([steps, outcome, catalog, warnings]),
  );
  return first === second;
}
