// OLM's search: each item in turn takes its best candidate, whose requirements join the queue.
import { quote } from "../../runtime/wording.ts";
import { type Bundle, Unpredictable } from "./bundle.ts";

/** Choices tried for one round. A usual namespace takes a few dozen. */
export const MAX_CHOICES = 50_000;
const MAX_ITEMS = 2000;
const CAUSES_KEPT = 3;

/** A Subscription, a CSV that must stay, or a requirement. */
export interface Item {
  /** Best first. */
  candidates: Bundle[];
  /** Says what is wrong when there are none. */
  lack: string;
}

export interface Problem {
  items: Item[];
  requirementsOf: (bundle: Bundle) => Item[];
  /** By a Subscription's candidate, the installed CSV that it would replace. */
  replaced: ReadonlyMap<Bundle, Bundle>;
}

/** `dependsOnOrder` says that another order of the first items may give another solution. */
export type Solution = { chosen: Bundle[]; dependsOnOrder: boolean } | { causes: string[] };

/** The places in the queue whose choices led to a dead end. */
type Blame = Set<number>;

export function search({ items, requirementsOf, replaced }: Problem): Solution {
  const queue = items.map((item): { item: Item; askedBy?: number } => ({ item }));
  const chosen = new Map<Bundle, number>();
  /** What only one bundle may have: a package, an API, or the place of an installed CSV. */
  const holders = new Map<string | Bundle, Bundle>();
  const causes = new Set<string>();
  let [choices, dependsOnOrder] = [0, false];

  function note(cause: string): void {
    if (causes.size < CAUSES_KEPT) causes.add(cause);
  }

  function attempt(candidate: Bundle, at: number): Blame | undefined {
    if (++choices > MAX_CHOICES || queue.length > MAX_ITEMS)
      throw new Unpredictable(`the search for a solution passed ${MAX_CHOICES} choices or ${MAX_ITEMS} requirements`);
    if (candidate.properties.some(({ type }) => type === "olm.deprecated")) {
      note(`${quote(candidate.name)} has the property olm.deprecated, with which OLM neither installs nor keeps it`);
      return new Set([at]);
    }
    const claims = [replaced.get(candidate) ?? candidate, ...claimsOf(candidate)];
    for (const claim of claims) {
      const holder = holders.get(claim);
      if (!holder) continue;
      dependsOnOrder = true;
      note(
        `${described(candidate)} and ${described(holder)} ${typeof claim === "string" ? claim : "exclude each other"}`,
      );
      return new Set([at, chosen.get(holder) ?? at]);
    }
    const { length } = queue;
    chosen.set(candidate, at);
    for (const claim of claims) holders.set(claim, candidate);
    queue.push(...requirementsOf(candidate).map((item) => ({ item, askedBy: at })));
    const blame = solveFrom(at + 1);
    if (!blame) return undefined;
    queue.length = length;
    for (const claim of claims) holders.delete(claim);
    chosen.delete(candidate);
    return blame;
  }

  /** It goes back to the last choice that is to blame, or each unrelated Subscription would double the work. */
  function solveFrom(start: number): Blame | undefined {
    const at = queue.findIndex(({ item }, index) => index >= start && !item.candidates.some((it) => chosen.has(it)));
    const { item, askedBy } = queue[at] ?? {};
    if (!item) return undefined;
    dependsOnOrder ||= askedBy !== undefined && item.candidates.length > 1;
    if (item.candidates.length === 0) note(item.lack);
    const blamed: Blame = new Set(askedBy === undefined ? [] : [askedBy]);
    for (const candidate of item.candidates) {
      const blame = attempt(candidate, at);
      if (!blame?.delete(at)) return blame;
      for (const other of blame) blamed.add(other);
    }
    return blamed;
  }

  return solveFrom(0) ? { causes: [...causes] } : { chosen: [...chosen.keys()], dependsOnOrder };
}

/** Each is also the end of a sentence about two bundles that have it. */
function claimsOf({ package: name, apis }: Bundle): string[] {
  return [
    ...(name ? [`are both of package ${quote(name)}`] : []),
    ...apis.map((api) => `both provide the API ${quote(api)}`),
  ];
}

function described({ name, origin }: Bundle): string {
  return origin ? quote(name) : `the installed ${quote(name)}`;
}
