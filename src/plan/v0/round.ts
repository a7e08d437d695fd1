// One resolution of a namespace, which gives one InstallPlan.
import { byBytes } from "../../fbc/order.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import { type Bundle, Prevented } from "./bundle.ts";
import type { Subscription } from "./namespace.ts";
import { isInRange, isRequirement, requirementOf } from "./requirement.ts";
import { type Item, search } from "./search.ts";
import { type Channel, nameOf, namespaceOf, type Source } from "./source.ts";

export interface State {
  subscriptions: readonly Subscription[];
  installed: readonly Bundle[];
}

/** A namespace's name, and the sources that it sees. */
export interface View {
  namespace: string;
  sources: readonly Source[];
}

export interface Move {
  /** A dependency's is new. */
  subscription: Subscription;
  from: Bundle | undefined;
  to: Bundle;
}

export type Round = { moves: Move[]; dependsOnOrder: boolean } | { causes: string[] };

export interface RoundOptions {
  /** OLM queues the first items in a random order. This many go from the front to the back. */
  rotation?: number;
  /** A Subscription that may not stay where it is, to learn why it does. */
  mustMove?: Subscription;
}

export function resolveRound(state: State, view: View, { rotation = 0, mustMove }: RoundOptions = {}): Round {
  const { subscriptions, installed } = state;
  const replaced = new Map<Bundle, Bundle>();
  const wanted = subscriptions.map((subscription): Item => {
    const current = installedBy(subscription, state);
    const { candidates, lack } = candidatesOf(subscription, current, view);
    if (!current || lack) return { candidates, lack };
    for (const candidate of candidates) replaced.set(candidate, current);
    return { candidates: subscription === mustMove ? candidates : [...candidates, current], lack };
  });
  const named = new Set(subscriptions.map(({ installedCsv }) => installedCsv));
  const orphans = installed.filter(({ name }) => !named.has(name)).map((it): Item => ({ candidates: [it], lack: "" }));

  // A fault in any bundle that might be needed fails the namespace, whether or not it is chosen.
  const requirements = new Map<Bundle, Item[]>();
  const reached = new Set([...installed, ...wanted.flatMap(({ candidates }) => candidates)]);
  for (const bundle of reached) {
    const items = requirementsOf(bundle, state, view);
    requirements.set(bundle, items);
    for (const { candidates } of items) for (const candidate of candidates) reached.add(candidate);
  }

  const turn = rotation % Math.max(1, wanted.length);
  const items = [...orphans, ...wanted.slice(turn), ...wanted.slice(0, turn)];
  const solution = search({ items, replaced, requirementsOf: (bundle) => requirements.get(bundle) ?? [] });
  if ("causes" in solution) return solution;
  const moves = solution.chosen.flatMap((bundle) => movesTo(bundle, state));
  moves.sort((a, b) => byBytes(a.to.package, b.to.package));
  return { moves, dependsOnOrder: solution.dependsOnOrder };
}

export function installedBy({ installedCsv }: Subscription, { installed }: State): Bundle | undefined {
  return installed.find(({ name }) => name === installedCsv);
}

export function sourceOf({ source }: Subscription, { sources }: View): Source | undefined {
  return sources.find(({ terms }) => terms.name === source);
}

export function channelsOf(subscription: Subscription, source: Source | undefined): Channel[] {
  const { package: name, channel } = subscription;
  return source?.channelsOf(name).filter((each) => !channel || each.name === channel) ?? [];
}

/** `lack` is empty unless the Subscription names something that is not there. */
export function candidatesOf(subscription: Subscription, current: Bundle | undefined, view: View): Item {
  const { package: name, channel, startingCsv } = subscription;
  const lacking = (what: string): Item => ({
    candidates: [],
    lack: `Subscription ${quote(subscription.name)} ${what}`,
  });
  const source = sourceOf(subscription, view);
  const where = `CatalogSource ${quote(subscription.source)}`;
  if (!source) return lacking(`names the ${where}, which does not exist or which its namespace cannot see`);
  source.requireContent();
  const all = source.channelsOf(name);
  if (all.length === 0) return lacking(`needs package ${quote(name)}, which ${where} does not have`);
  const channels = channelsOf(subscription, source);
  if (channels.length === 0) {
    const others = firstFew(
      all.map((each) => quote(each.name)),
      5,
    );
    return lacking(`follows channel ${quote(channel)}, but package ${quote(name)} has only ${others}`);
  }
  if (!current && startingCsv) {
    const candidates = channels.flatMap(({ entries }) => entries.filter((entry) => entry.name === startingCsv));
    return candidates.length > 0
      ? { candidates, lack: "" }
      : lacking(`starts at ${quote(startingCsv)}, which its channel does not have`);
  }
  const chains = channels.flatMap((each) => source.chainOf(each));
  return { candidates: current ? chains.filter((entry) => upgrades(entry, current)) : chains, lack: "" };
}

function upgrades({ replaces, skips, skipRange }: Bundle, { name, version }: Bundle): boolean {
  return replaces === name || skips?.includes(name) === true || isInRange(version, skipRange);
}

function requirementsOf(bundle: Bundle, { installed }: State, view: View): Item[] {
  return bundle.properties.filter(isRequirement).map((property) => {
    try {
      const [key, requirement] = [JSON.stringify(property), requirementOf(property)];
      const offered = ranked(view, bundle).flatMap((source) => source.matching(key, requirement));
      return {
        candidates: [...installed.filter((each) => requirement.matches(each)), ...offered],
        lack: `${quote(bundle.name)} requires ${requirement.text}, which nothing installed or on offer provides`,
      };
    } catch (error) {
      throw error instanceof Prevented ? new Prevented(`for ${quote(bundle.name)}, ${error.message}`) : error;
    }
  });
}

/** Its own catalog, then by priority, then the namespace's own, then by name. */
function ranked({ namespace, sources }: View, { origin }: Bundle): Source[] {
  return sources.toSorted(
    ({ terms: a }, { terms: b }) =>
      Number(b.name === origin?.source) - Number(a.name === origin?.source) ||
      b.priority - a.priority ||
      Number(namespaceOf(b.name) === namespace) - Number(namespaceOf(a.name) === namespace) ||
      byBytes(nameOf(a.name), nameOf(b.name)),
  );
}

function movesTo(to: Bundle, state: State): Move[] {
  if (!to.origin) return [];
  const { source, channel } = to.origin;
  if (channel.includes("/"))
    throw new Prevented(`OLM cannot install from channel ${quote(channel)}, whose name has a "/"`);
  const own = state.subscriptions.filter(
    (it) => it.package === to.package && it.source === source && (!it.channel || it.channel === channel),
  );
  const name = [to.package, channel, nameOf(source), namespaceOf(source)].join("-");
  return (own.length > 0 ? own : [{ name, package: to.package, source, channel }])
    .map((subscription) => ({ subscription, from: installedBy(subscription, state), to }))
    .filter(({ from }) => from?.name !== to.name);
}
