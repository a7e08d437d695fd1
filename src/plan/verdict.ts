import { type Impact, isHarmed } from "./impact.ts";

/** Only `harmless` may go out by itself. What could not be told comes before the harm that could. */
export type Verdict = Touched & ({ kind: "harmless" } | { kind: "harmful" } | { kind: "unknown"; why: string });

/** By name. Under `unknown` the lists may be too short. */
interface Touched {
  affected: string[];
  harmed: string[];
  /** The kinds of harm. */
  harms?: string[];
  /** Set when no bundle was looked into. */
  catalogOnly?: true;
}

export function verdictOf({ extensions, unreadable, doubts, catalogOnly }: Impact): Verdict {
  const causes = new Set([
    ...unreadable.map(({ catalog, reason }) => `cannot read catalog "${catalog}": ${reason}`),
    ...doubts.map(({ extension, reason }) => (extension ? `for an extension, ${reason}` : reason)),
  ]);
  // A harm that was worked out without a catalog, or from a status in doubt, may be none.
  const isSure = ({ after, before }: Impact["extensions"][number]): boolean => !after.incomplete && !before.incomplete;
  const sure = extensions.filter(isHarmed).filter(isSure);
  const [harmed, harms] = [sure.map(({ name }) => name), [...new Set(sure.flatMap((each) => each.harms))]];
  const touched = {
    affected: extensions.map(({ name }) => name),
    harmed,
    ...(harms.length > 0 && { harms }),
    ...(catalogOnly && { catalogOnly }),
  };
  if (causes.size > 0) return { kind: "unknown", why: [...causes].join("; "), ...touched };
  return { kind: extensions.some(isHarmed) ? "harmful" : "harmless", ...touched };
}

export function unknownVerdict(why: string): Verdict {
  return { kind: "unknown", why, affected: [], harmed: [] };
}
