// A namespace's course in the terms that both OLMs share: a plan for each Subscription.
import { parseVersion } from "../../fbc/versions/version.ts";
import { quote } from "../../runtime/wording.ts";
import type { KnownBundle } from "../extension.ts";
import type { ExtensionPlan, NamespacePlan, Outcome, Plan } from "../plan.ts";
import type { Route } from "../route.ts";
import { type Bundle, Prevented, Unpredictable } from "./bundle.ts";
import { type Course, coursesOf, isContested, startOf, viewOf } from "./course.ts";
import type { Namespace, Subscription } from "./namespace.ts";
import { candidatesOf, channelsOf, installedBy, type Move, resolveRound, sourceOf, type View } from "./round.ts";
import { nameOf, type Source } from "./source.ts";

export interface V0Plan {
  namespaces: NamespacePlan[];
  /** Each is named `NAMESPACE/NAME`. Those that OLM will add for dependencies are among them. */
  subscriptions: ExtensionPlan[];
  routes: Route[];
}

const FAILED = { unsatisfiable: "Unsatisfiable", endless: "Endless", unknown: "Unknown" } as const;
const CONTESTED = "contested: upgrades in its namespace exclude each other, and OLM picks between them at random";

export function planNamespaces(namespaces: readonly Namespace[], sources: readonly Source[]): V0Plan {
  const plans = namespaces.map((namespace) => {
    const view = viewOf(namespace, sources);
    const courses = coursesOf(startOf(namespace, [view]), view);
    const [course, contested] = [
      courses.find(({ ending }) => ending.kind !== "settled") ?? courses[0],
      isContested(courses),
    ];
    return {
      namespace: namespacePlanOf(course, contested),
      subscriptions: course.end.subscriptions.map((it) => subscriptionPlanOf(it, namespace, course, contested)),
      routes: course.end.subscriptions.map((it) => routeOf(it, namespace, course, [view])),
    };
  });
  return {
    namespaces: plans.map((it) => it.namespace),
    subscriptions: plans.flatMap((it) => it.subscriptions),
    routes: plans.flatMap((it) => it.routes),
  };
}

export function withSubscriptions(plan: Plan, { namespaces, subscriptions }: V0Plan): Plan {
  if (namespaces.length === 0) return plan;
  const extensions = [...plan.extensions, ...subscriptions];
  return { ...plan, extensions, namespaces, ...(subscriptions.some((it) => it.incomplete) && { incomplete: true }) };
}

/** Only the catalogs of the `views` tell an installed CSV's image. A bundle with none is installed from its catalog. */
export function routeOf(subscription: Subscription, namespace: Namespace, course: Course, views: View[]): Route {
  const { package: packageName } = subscription;
  const known = ({ name, version, image }: Bundle): KnownBundle => ({
    name,
    version,
    image: image ?? views.flatMap((view) => sourceOf(subscription, view)?.find(packageName, name)?.image ?? [])[0],
  });
  return [
    {
      name: `${namespace.name}/${subscription.name}`,
      package: packageName,
      installMode: namespace.installMode,
      isV0: true,
    },
    movesOf(subscription, course).flatMap(({ from, to }, step) =>
      to.image ? { from: from && known(from), to: known(to), step } : [],
    ),
  ];
}

function namespacePlanOf({ view, rounds, ending }: Course, contested: boolean): NamespacePlan {
  const stepOf = ({ subscription, from, to }: Move): NamespacePlan["rounds"][number][number] => ({
    package: to.package,
    bundle: to.name,
    catalog: nameOf(subscription.source),
    channel: subscription.channel,
    replaces: from?.name ?? "",
  });
  return {
    namespace: view.namespace,
    outcome: ending.kind === "settled" ? (rounds.length > 0 ? "Changes" : "UpToDate") : FAILED[ending.kind],
    // Two Subscriptions may share a step.
    rounds: rounds.map((moves) => [...new Map(moves.map((move) => [move.to, stepOf(move)])).values()]),
    message: ending.message ?? (contested ? CONTESTED : ""),
    ...(contested && { contested }),
  };
}

export function movesOf({ name }: Subscription, { rounds }: Course): Move[] {
  return rounds.flat().filter(({ subscription }) => subscription.name === name);
}

/** `subscription` is as the course leaves it. */
export function subscriptionPlanOf(
  subscription: Subscription,
  { name: namespace, progress }: Namespace,
  course: Course,
  contested: boolean,
): ExtensionPlan {
  const { start, ending } = course;
  const earlier = start.subscriptions.find(({ name }) => name === subscription.name);
  const installed = earlier && installedBy(earlier, start);
  const moves = movesOf(subscription, course);
  const catalog = nameOf(subscription.source);
  const stranded = strandingOf(subscription, course);
  const settled: Outcome = moves.length === 0 ? "UpToDate" : installed ? "Upgrades" : "Installs";
  const message =
    ending.kind === "settled"
      ? (stranded ?? `it settles on ${quote(subscription.installedCsv ?? "")}`)
      : ending.message;
  return {
    name: `${namespace}/${subscription.name}`,
    package: subscription.package,
    ...(installed && { installed: { bundle: installed.name, version: installed.version } }),
    steps: moves.map(({ to }) => ({ bundle: to.name, version: to.version, catalog })),
    outcome:
      ending.kind === "settled" || ending.kind === "unknown" ? (stranded ? "Stranded" : settled) : "Unsatisfiable",
    message: ending.kind === "unknown" ? `not known, because ${message}` : message,
    ...(ending.kind === "settled" && { catalog }),
    warnings: [...warningsOf(subscription, course, !earlier), ...(contested ? [CONTESTED] : [])],
    ...(start.subscriptions.some(({ isManual }) => isManual) && { isManual: true }),
    ...(Object.hasOwn(progress, subscription.name) && progress[subscription.name]),
    ...(ending.kind === "unknown" && { incomplete: true }),
  };
}

function warningsOf(subscription: Subscription, course: Course, isNew: boolean): string[] {
  const moves = movesOf(subscription, course);
  const [first] = moves;
  const majorOf = (version = ""): string | undefined => parseVersion(version)?.core[0];
  const major = moves.find(({ from, to }) => from && majorOf(from.version) !== majorOf(to.version));
  const isWaiting = first && course.hasWaitingPlan && course.rounds[0]?.includes(first);
  const isWithdrawn = isWaiting && !sourceOf(subscription, course.view)?.find(subscription.package, first.to.name);
  return [
    isNew && `OLM will install package ${quote(subscription.package)} as a new dependency`,
    major && `it steps over a major version, from ${major.from?.version} to ${major.to.version}`,
    isWaiting && !isWithdrawn && `an InstallPlan for ${quote(first.to.name)} is waiting`,
    isWithdrawn &&
      `an InstallPlan for ${quote(first.to.name)} is waiting, and a rollback does not withdraw it; do not approve it`,
  ].filter((warning) => typeof warning === "string");
}

/** Why a Subscription that settles stays short of its channel's head, of which OLM says nothing. */
export function strandingOf(subscription: Subscription, { view, end, ending }: Course): string | undefined {
  const [source, current] = [sourceOf(subscription, view), installedBy(subscription, end)];
  if (ending.kind !== "settled" || !source || !current) return undefined;
  const heads = channelsOf(subscription, source).flatMap((channel) => source.chainOf(channel)[0]?.name ?? []);
  if (heads.includes(current.name)) return undefined;
  const subject = `it stays on ${quote(current.name)}, with no error, and never reaches the head ${quote(heads[0] ?? "")}`;
  if (candidatesOf(subscription, current, view).candidates.length === 0)
    return `${subject}: no entry on the way to that replaces or skips it, or has a skipRange that holds ${current.version}`;
  try {
    const forced = resolveRound(end, view, { mustMove: subscription });
    return `${subject}: ${"causes" in forced ? forced.causes.join("; ") : "another Subscription's choice comes first"}`;
  } catch (error) {
    if (error instanceof Prevented || error instanceof Unpredictable) return `${subject}: ${error.message}`;
    throw error;
  }
}
