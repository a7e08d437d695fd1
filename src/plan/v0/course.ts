// Follows a namespace round by round, until nothing moves.
import { firstFew, quote } from "../../runtime/wording.ts";
import { apisIn, type Bundle, packageIn, Prevented, Unpredictable } from "./bundle.ts";
import type { Namespace, Subscription } from "./namespace.ts";
import { installedBy, type Move, resolveRound, sourceOf, type State, type View } from "./round.ts";
import { namespaceOf, type Source, type SourceTerms } from "./source.ts";

const MAX_ROUNDS = 2000;
const MAX_ROTATIONS = 32;

export type Ending =
  { kind: "settled"; message?: string } | { kind: "unsatisfiable" | "endless" | "unknown"; message: string };

/** One way that a namespace may go. */
export interface Course {
  view: View;
  start: State;
  rounds: Move[][];
  /** Whether the first round is an InstallPlan that has been made already. */
  hasWaitingPlan: boolean;
  end: State;
  ending: Ending;
  dependsOnOrder: boolean;
}

/** Where a course starts, and the InstallPlan that is waiting there. */
export interface Start {
  state: State;
  waiting: Move[];
  obstacle?: Ending;
}

export function sees({ name, hidesGlobal }: Namespace, source: SourceTerms): boolean {
  return namespaceOf(source.name) === name || (source.isGlobal && !hidesGlobal);
}

export function viewOf(namespace: Namespace, sources: readonly Source[]): View {
  return { namespace: namespace.name, sources: sources.filter(({ terms }) => sees(namespace, terms)) };
}

/** The catalogs of the `views` describe the bundles of which only the names are known. */
export function startOf({ subscriptions, csvs, lacks, fault }: Namespace, views: View[]): Start {
  const undescribed: string[] = [];
  const described = (subscription: Subscription, name: string): Bundle[] => {
    const found = views.flatMap((view) => sourceOf(subscription, view)?.find(subscription.package, name) ?? []);
    if (found.length === 0) undescribed.push(quote(name));
    return found.slice(0, 1);
  };
  const installed =
    lacks === "csvs"
      ? subscriptions.flatMap((it) => (it.installedCsv ? described(it, it.installedCsv).map(asInstalled) : []))
      : csvs.map((csv) => ({ ...csv, package: packageIn(csv.properties), apis: apisIn(csv.properties) }));
  const state = { subscriptions, installed };
  if (fault) return { state, waiting: [], obstacle: prevented(fault) };
  if (undescribed.length > 0) {
    const message = `no catalog has the installed ${firstFew(undescribed)}; pass its ClusterServiceVersion too`;
    return { state, waiting: [], obstacle: { kind: "unknown", message } };
  }
  const waiting = subscriptions.flatMap((subscription): Move[] => {
    const { currentCsv, installedCsv } = subscription;
    if (!currentCsv || currentCsv === installedCsv) return [];
    return described(subscription, currentCsv).map((to) => ({
      subscription,
      from: installedBy(subscription, state),
      to,
    }));
  });
  if (undescribed.length === 0) return { state, waiting };
  const message = `an InstallPlan is waiting for ${firstFew(undescribed)}, which the catalog no longer has; a rollback does not withdraw it`;
  return { state, waiting: [], obstacle: { kind: "unknown", message } };
}

/** OLM's usual order first. Where the order may matter, one more for each Subscription that could come first. */
export function coursesOf(start: Start, view: View): [Course, ...Course[]] {
  const first = courseOf(start, view, 0);
  const length = first.dependsOnOrder ? Math.min(first.end.subscriptions.length, MAX_ROTATIONS) - 1 : 0;
  return [first, ...Array.from({ length }, (_, index) => courseOf(start, view, index + 1))];
}

export function isContested(courses: readonly Course[]): boolean {
  const keys = courses.map(({ end, ending }) => `${ending.kind} ${keyOf(end)}`);
  return new Set(keys).size > 1;
}

function courseOf({ state: start, waiting, obstacle }: Start, view: View, rotation: number): Course {
  const hasWaitingPlan = waiting.length > 0;
  const rounds = hasWaitingPlan ? [waiting] : [];
  let [state, dependsOnOrder] = [after(start, waiting), false];
  const ended = (ending: Ending): Course => ({
    view,
    start,
    rounds,
    hasWaitingPlan,
    end: state,
    ending,
    dependsOnOrder,
  });
  if (obstacle) return ended(obstacle);
  const passed = new Set<string>();
  try {
    while (passed.size < passed.add(keyOf(state)).size) {
      if (rounds.length >= MAX_ROUNDS) throw new Unpredictable(`it takes more than ${MAX_ROUNDS} InstallPlans`);
      const round = resolveRound(state, view, { rotation });
      if ("causes" in round)
        return ended({ kind: "unsatisfiable", message: `ConstraintsNotSatisfiable: ${round.causes.join("; ")}` });
      dependsOnOrder ||= round.dependsOnOrder;
      if (!round.moves.some((move) => makesPlan(move, state))) return ended(settled(round.moves));
      rounds.push(round.moves);
      state = after(state, round.moves);
    }
    return ended({ kind: "endless", message: "its upgrade edges lead in a circle, so OLM would never stop" });
  } catch (error) {
    if (error instanceof Prevented) return ended(prevented(error.message));
    if (error instanceof Unpredictable) return ended({ kind: "unknown", message: error.message });
    throw error;
  }
}

/** OLM makes a plan only when a Subscription that exists gets another current CSV. */
function makesPlan({ subscription, to }: Move, { subscriptions }: State): boolean {
  return subscriptions.includes(subscription) && subscription.currentCsv !== to.name;
}

function settled(unplanned: Move[]): Ending {
  if (unplanned.length === 0) return { kind: "settled" };
  const names = firstFew(unplanned.map(({ to }) => quote(to.name)));
  return {
    kind: "settled",
    message: `NoInstallPlan: ${names} is missing, but OLM installs it only along with an upgrade; subscribe to it`,
  };
}

function prevented(why: string): Ending {
  return { kind: "unsatisfiable", message: `ErrorPreventedResolution: ${why}` };
}

function after({ subscriptions, installed }: State, moves: readonly Move[]): State {
  const moved = new Map(moves.map(({ subscription, to }) => [subscription, to.name]));
  const gone = new Set(moves.map(({ from }) => from));
  return {
    subscriptions: [...new Set([...subscriptions, ...moved.keys()])].map((subscription) => {
      const name = moved.get(subscription);
      return name ? { ...subscription, installedCsv: name, currentCsv: name } : subscription;
    }),
    installed: [
      ...installed.filter((it) => !gone.has(it)),
      ...[...new Set(moves.map(({ to }) => to))].map(asInstalled),
    ],
  };
}

function asInstalled({ name, version, package: packageName, properties, apis, image }: Bundle): Bundle {
  return { name, version, package: packageName, properties, apis, image };
}

function keyOf({ installed }: State): string {
  return JSON.stringify(installed.map(({ name }) => name).sort());
}
