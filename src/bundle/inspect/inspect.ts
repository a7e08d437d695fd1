// Adds what the bundles themselves show to an impact or a plan that was worked out from the catalogs.
import type { BundleHarm } from "../../api/bundle.ts";
import { messageOf } from "../../api/failure.ts";
import type { OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import { runningBundle } from "../../plan/harms.ts";
import type { ChangedRoute, Doubt, ExtensionImpact, Impact } from "../../plan/impact.ts";
import { type ExtensionPlan, isFailure, type Plan } from "../../plan/plan.ts";
import { bundleKey, legsOf, type Route } from "../../plan/route.ts";
import { Side } from "../../plan/side.ts";
import { type FoundHarm, isStuck } from "./judge.ts";
import type { BundleState, Inspector, WantedBundle } from "./ports.ts";
import { Walk, type Walked } from "./walk.ts";

export interface Inspected {
  /** Whether the verdict may change with no change to a catalog or an extension, as when an image is pushed. */
  mayChange: boolean;
  /** Whether bundles are still being fetched. */
  isPending?: true;
}

/** Without an inspector, it only notes that the impact is from the catalogs alone. */
export async function inspectImpact<T extends Impact>(
  impact: T,
  inspector: Inspector | undefined,
): Promise<T & Inspected> {
  const { routes = [] } = impact;
  const bare = { ...impact, routes: undefined, mayChange: false };
  if (!inspector) return { ...bare, catalogOnly: true };
  if (routes.length === 0) return bare;
  const states = await inspector.bundles.prepare(
    wantedOf(routes.map(({ extension, was, will }) => [extension, [...will, ...was]])),
  );
  const waiting = progressOf(states);
  if (waiting) return { ...bare, doubts: [...impact.doubts, { reason: waiting }], mayChange: true, isPending: true };

  const extensions = new Map(impact.extensions.map((each) => [each.name, each]));
  const doubts: Doubt[] = [];
  let mayChange = false;
  for (const route of routes) {
    const { name } = route.extension;
    const { found, doubt, isNews } = await inspectRoute(route, new Walk(route.extension, inspector, states)).catch(
      (error: unknown) => ({
        found: route.impact,
        doubt: `its bundles cannot be compared with the cluster: ${messageOf(error)}`,
        isNews: false,
      }),
    );
    if (isNews || extensions.has(name)) extensions.set(name, found);
    if (doubt) doubts.push({ extension: name, reason: doubt });
    mayChange ||= isNews || doubt !== undefined;
  }
  return { ...bare, extensions: [...extensions.values()], doubts: [...impact.doubts, ...doubts], mayChange };
}

export function routesOf(extensions: readonly Extension[], catalogs: readonly OlmCatalog[]): Route[] {
  return extensions.map((extension) => {
    const side = new Side(extension, catalogs);
    return [extension, legsOf(runningBundle({ extension, before: side, after: side }), side, [])];
  });
}

/** There is a route for each of the plan's extensions, in the same order. */
export async function inspectPlan(plan: Plan, routes: Route[], inspector: Inspector): Promise<Plan> {
  const states = await inspector.bundles.prepare(wantedOf(routes));
  const plans: ExtensionPlan[] = [];
  for (const [index, planned] of plan.extensions.entries()) {
    const [extension, legs = []] = routes[index] ?? [];
    const walk = extension && new Walk(extension, inspector, states);
    const walked = await walk
      ?.along(legs)
      .catch((error: unknown): Walked => ({ judged: new Map(), reached: new Map(), doubt: messageOf(error) }));
    plans.push(walked ? annotated(planned, walked) : planned);
  }
  return { ...plan, extensions: plans, ...(plans.some(({ incomplete }) => incomplete) && { incomplete: true }) };
}

function wantedOf(routes: Route[]): WantedBundle[] {
  const wanted = routes.flatMap(([extension, legs]) =>
    legs
      .flatMap(({ from, to }) => [from ?? [], to].flat())
      .map((it) => ({ key: bundleKey(it), image: it.image, package: extension.package, version: it.version })),
  );
  return [...new Map(wanted.map((bundle) => [bundle.key, bundle])).values()];
}

function progressOf(states: ReadonlyMap<string, BundleState>): string | undefined {
  const done = [...states.values()].filter(({ kind }) => kind !== "pending").length;
  return done < states.size ? `its bundles are being fetched, ${done} of ${states.size} so far` : undefined;
}

/** Only what the change newly brings is a harm, so an extension that is stuck already holds nothing by staying so. */
async function inspectRoute(
  route: ChangedRoute,
  walk: Walk,
): Promise<{ found: ExtensionImpact; doubt?: string; isNews: boolean }> {
  const { impact, was, will } = route;
  const before = await walk.along(was);
  const after = await walk.along(will, { legs: was, reached: before.reached });
  const earlier = [...before.judged.values()];
  const wasStuck = earlier.some(isStuck) || isFailure(impact.before.outcome);
  const known = new Set(earlier.flatMap(({ harms }) => harms).flatMap(keysOf));
  const isNew = (harm: FoundHarm): boolean =>
    harm.subjects.length === 0 ? !wasStuck : keysOf(harm).some((key) => !known.has(key));
  const news = new Map<BundleHarm, Set<string>>();
  for (const { harm, message } of [...after.judged.values()].flatMap(({ harms }) => harms).filter(isNew)) {
    news.set(harm, (news.get(harm) ?? new Set<string>()).add(message));
  }
  const found = {
    ...impact,
    before: annotated(impact.before, { ...before, doubt: undefined }),
    after: annotated(impact.after, { ...after, doubt: undefined }),
    harms: [...impact.harms, ...news.keys()],
    reasons: [...impact.reasons, ...[...news.values()].map((messages) => [...messages].join("; "))],
    wayRound: impact.wayRound ?? (news.size > 0 ? route.wayRound() : undefined),
  };
  return { found, doubt: after.doubt, isNews: news.size > 0 };
}

function keysOf({ harm, subjects }: FoundHarm): string[] {
  return subjects.map((subject) => `${harm} ${subject}`);
}

/** The plan with each step's findings. It ends at a step that OLM cannot finish. */
function annotated(plan: ExtensionPlan, { judged, doubt }: Walked): ExtensionPlan {
  const ofStep = new Map([...judged].map(([{ step }, found]) => [step, found]));
  const steps = plan.steps.map((step, index) => {
    const found = ofStep.get(index);
    return found
      ? { ...step, findings: { ...found, harms: found.harms.map(({ harm, message }) => ({ harm, message })) } }
      : step;
  });
  const warnings = [...plan.warnings, ...steps.flatMap(({ findings }) => findings?.warnings ?? [])];
  if (doubt)
    return {
      ...plan,
      steps,
      warnings,
      incomplete: true,
      message: `not known, because ${doubt}; by the catalogs alone: ${plan.message}`,
    };
  const [end, stuck] = [...ofStep].find(([step, found]) => step !== undefined && isStuck(found)) ?? [];
  if (end === undefined) return { ...plan, steps, warnings };
  return {
    ...plan,
    steps: steps.slice(0, end + 1),
    warnings,
    outcome: "Refused",
    message: stuck?.harms[0]?.message ?? "",
    catalog: undefined,
  };
}
