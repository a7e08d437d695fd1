// What a change of the CatalogSources does to the Subscriptions.
import { firstFew, quote } from "../../runtime/wording.ts";
import { isLower } from "../candidates.ts";
import { type Harm, registryOf } from "../harms.ts";
import {
  type ChangedRoute,
  type ExtensionImpact,
  type Impact,
  isHarmed,
  isSamePlan,
  joinImpacts,
  NO_IMPACT,
} from "../impact.ts";
import type { ExtensionPlan } from "../plan.ts";
import { legKey } from "../route.ts";
import { type Course, coursesOf, isContested, type Start, startOf, viewOf } from "./course.ts";
import type { Namespace, Subscription } from "./namespace.ts";
import { movesOf, routeOf, strandingOf, subscriptionPlanOf } from "./plan.ts";
import { isRequirement } from "./requirement.ts";
import { channelsOf, type Move, sourceOf, type View } from "./round.ts";
import type { Source } from "./source.ts";

export interface SourceChange {
  before: readonly Source[];
  after: readonly Source[];
  /** By name, the namespaces as they were, where the change edits them too. */
  earlier?: ReadonlyMap<string, Namespace>;
  /** Whether a Subscription, named `NAMESPACE/NAME`, is harmed unless it reaches its head, however it stood before. */
  mustSettle?: (name: string, subscription: Subscription) => boolean;
}

/** A Subscription as `after` leaves it, and how its namespace goes on both sides. */
interface Compared {
  subscription: Subscription;
  before: Course;
  after: Course;
  mustSettle: boolean;
}

export function impactOnNamespaces(namespaces: readonly Namespace[], change: SourceChange): Impact {
  return joinImpacts(namespaces.map((namespace) => impactOn(namespace, change)));
}

/** Whether OLM looks beyond the packages that the namespace subscribes to. Where that cannot be told, it may. */
export function hasDependencies(namespace: Namespace, sources: readonly Source[]): boolean {
  const view = viewOf(namespace, sources);
  return (
    namespace.csvs.some(({ properties }) => properties.some(isRequirement)) ||
    namespace.subscriptions.some(
      (it) => sourceOf(it, view)?.unreadable ?? sourceOf(it, view)?.hasRequirements(it.package),
    )
  );
}

function impactOn(namespace: Namespace, change: SourceChange): Impact {
  const [was, is] = [viewOf(namespace, change.before), viewOf(namespace, change.after)];
  const mustSettle = (it: Subscription): boolean => change.mustSettle?.(`${namespace.name}/${it.name}`, it) ?? false;
  const unedited = change.earlier?.get(namespace.name) ?? namespace;
  const changed = namespace.subscriptions.filter((it) => mustSettle(it) || packageKey(it, was) !== packageKey(it, is));
  if (changed.length === 0 && unedited === namespace && !hasDependencies(namespace, change.before)) return NO_IMPACT;

  const given = startOf(namespace, [was, is]);
  const ahead = (courses: Course[]): Start => ({ state: courses[0]?.end ?? given.state, waiting: [] });
  // Manifests with no status are taken to run what the old catalogs would install.
  const start = namespace.lacks === "status" && !given.obstacle ? ahead(coursesOf(given, was)) : given;
  const [before, after] = [
    coursesOf(unedited === namespace ? start : startOf(unedited, [was]), was),
    coursesOf(start, is),
  ];
  const pairs = paired(before, after);
  // OLM may finish what it is at before it has the new catalogs.
  const isMoving = unedited === namespace && before[0].rounds.length > 0 && before[0].ending.kind === "settled";
  const later = isMoving ? paired(coursesOf(ahead(before), was), coursesOf(ahead(before), is)) : [];

  const impacts = subscriptionsIn([...after, ...before]).map(({ name }): Impact => {
    const harmsIn = ([earlier, course]: [Course, Course]): [Harm, string][] => {
      const subscription = course.end.subscriptions.find((it) => it.name === name);
      return subscription
        ? harmsOf({ subscription, before: earlier, after: course, mustSettle: mustSettle(subscription) })
        : [];
    };
    const worst =
      pairs.find((pair) => harmsIn(pair).length > 0) ??
      pairs.find(([, it]) => it.end.subscriptions.some((each) => each.name === name));
    const [earlier, course] = worst ?? [before[0], after[0]];
    const harms = new Map(harmsIn([earlier, course]));
    for (const [harm, reason] of later.flatMap(harmsIn))
      if (!harms.has(harm)) harms.set(harm, `if OLM first finishes the upgrades that are under way, ${reason}`);
    const subscription = subscriptionsIn([earlier, course]).find((it) => it.name === name);
    if (!subscription) return NO_IMPACT;
    const found: ExtensionImpact = {
      name: `${namespace.name}/${name}`,
      package: subscription.package,
      before: planIn(subscription, namespace, earlier, isContested(before)),
      after: planIn(subscription, namespace, course, isContested(after)),
      harms: [...harms.keys()],
      reasons: [...harms.values()],
    };
    return {
      ...NO_IMPACT,
      extensions: isHarmed(found) || !isSamePlan(found.before, found.after) ? [found] : [],
      routes: routesOf(found, namespace, { subscription, before: earlier, after: course }),
    };
  });
  const unknown = [...pairs, ...later].flat().find(({ ending }) => ending.kind === "unknown")?.ending.message;
  const doubts = unknown
    ? [{ extension: `${namespace.name}/${namespace.subscriptions[0]?.name}`, reason: unknown }]
    : [];
  const found = joinImpacts(impacts);
  const hidden = fails(before[0]) && fails(after[0]) ? hiddenHarms(namespace, changed, change) : [];
  const extensions = new Map([...hidden, ...found.extensions.filter(isHarmed)].map((it) => [it.name, it]));
  for (const each of found.extensions) if (!extensions.has(each.name)) extensions.set(each.name, each);
  return { ...found, extensions: [...extensions.values()], doubts };
}

/** A namespace that fails already would show a harm only once it is mended, so each Subscription is tried alone. */
function hiddenHarms(namespace: Namespace, changed: Subscription[], change: SourceChange): ExtensionImpact[] {
  if (namespace.subscriptions.length === 1 && namespace.csvs.length <= 1 && !namespace.fault) return [];
  return changed.flatMap((subscription) => {
    const csvs = namespace.csvs.filter(({ name }) => name === subscription.installedCsv);
    const alone = { ...namespace, fault: undefined, subscriptions: [subscription], csvs };
    return impactOn(alone, { ...change, earlier: undefined })
      .extensions.filter(isHarmed)
      .map((it) => ({ ...it, reasons: it.reasons.map((reason) => `once its namespace resolves again, ${reason}`) }));
  });
}

function packageKey(subscription: Subscription, view: View): string {
  const source = sourceOf(subscription, view);
  const graph = source?.graphOf(subscription.package);
  const parts = graph && [graph, ...graph.channels, ...graph.bundles].map(({ hash }) => hash);
  return JSON.stringify([source !== undefined, source?.unreadable, parts]);
}

/** Each order with the same order, so that a contest which the change does not touch is no news. */
function paired(before: [Course, ...Course[]], after: [Course, ...Course[]]): [Course, Course][] {
  const length = Math.max(before.length, after.length);
  return Array.from({ length }, (_, index) => [before[index] ?? before[0], after[index] ?? after[0]]);
}

function subscriptionsIn(courses: readonly Course[]): Subscription[] {
  return [...new Map(courses.flatMap(({ end }) => end.subscriptions).map((it) => [it.name, it])).values()];
}

/** A dependency may be installed on one side only. */
function planIn(
  { name, package: packageName }: Subscription,
  namespace: Namespace,
  course: Course,
  contested: boolean,
): ExtensionPlan {
  const subscription = course.end.subscriptions.find((it) => it.name === name);
  if (subscription) return subscriptionPlanOf(subscription, namespace, course, contested);
  const absent = { steps: [], outcome: "NotNeeded" as const, message: "nothing requires it", warnings: [] };
  return { name: `${namespace.name}/${name}`, package: packageName, ...absent };
}

function harmsOf(compared: Compared): [Harm, string][] {
  const { subscription, before, after } = compared;
  const known = new Set(movesOf(subscription, before).map(moveKey));
  const moves = movesOf(subscription, after).filter((move) => !known.has(moveKey(move)));
  const lower = moves.find(({ from, to }) => from && isLower(to, from));
  const reasons: [Harm, string | undefined][] = [
    ["Unresolvable", failure(compared)],
    ["Stranded", stranding(compared)],
    ["Downgrade", lower && `it would go down from ${lower.from?.version} to ${lower.to.version}`],
    ["ApiRemoved", apiRemoval(compared)],
    ["RegistryChanged", registryChange(compared, moves)],
  ];
  return reasons.flatMap(([harm, reason]): [Harm, string][] => (reason ? [[harm, reason]] : []));
}

function moveKey({ from, to }: Move): string {
  return JSON.stringify([from?.name, to.name, to.image]);
}

function fails({ ending }: Course): boolean {
  return ending.kind === "unsatisfiable" || ending.kind === "endless";
}

/** Where the namespace fails already, a Subscription that loses its own channel would keep it from recovering. */
function failure({ subscription, before, after, mustSettle }: Compared): string | undefined {
  const isServed = ({ view }: Course): boolean => channelsOf(subscription, sourceOf(subscription, view)).length > 0;
  if (!fails(after) || (fails(before) && !mustSettle && (isServed(after) || !isServed(before)))) return undefined;
  return `nothing in its namespace would be installed or upgraded: ${after.ending.message}`;
}

function stranding({ subscription, before, after, mustSettle }: Compared): string | undefined {
  const earlier = before.end.subscriptions.find(({ name }) => name === subscription.name);
  const wasFree = earlier && before.ending.kind === "settled" && !strandingOf(earlier, before);
  return wasFree || mustSettle ? strandingOf(subscription, after) : undefined;
}

/** One that another operator of the namespace takes over is still there. */
function apiRemoval({ subscription, before, after }: Compared): string | undefined {
  const [had, has] = [before, after].map(({ end }) => new Set(end.installed.flatMap(({ apis }) => apis)));
  const [first, ...rest] = movesOf(subscription, after);
  const lost = first?.from?.apis.filter((api) => had?.has(api) && !has?.has(api)) ?? [];
  const last = (rest.at(-1) ?? first)?.to.name ?? "";
  return lost.length > 0 ? `${quote(last)} no longer provides ${firstFew(lost.map(quote))}` : undefined;
}

function registryChange({ subscription, before }: Compared, moves: Move[]): string | undefined {
  const earlier = sourceOf(subscription, before.view)?.graphOf(subscription.package)?.bundles ?? [];
  const used = new Set(earlier.flatMap(({ image }) => (image ? registryOf(image) : [])));
  const { to } = moves.find(({ to: { image } }) => used.size > 0 && image && !used.has(registryOf(image))) ?? {};
  if (!to?.image) return undefined;
  return `${quote(to.name)} is in the registry ${quote(registryOf(to.image))}, but the package has come from ${firstFew([...used].map(quote))}`;
}

function routesOf(
  impact: ExtensionImpact,
  namespace: Namespace,
  compared: Omit<Compared, "mustSettle">,
): ChangedRoute[] {
  const { subscription, before, after } = compared;
  const views = [before.view, after.view];
  const [, was] = routeOf(subscription, namespace, before, views);
  const [extension, will] = routeOf(subscription, namespace, after, views);
  const known = new Set(was.map(legKey));
  return will.every((leg) => known.has(legKey(leg)))
    ? []
    : [{ extension, impact, was, will, wayRound: () => undefined }];
}
