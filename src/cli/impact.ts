import { countOf, firstFew, quote } from "../runtime/wording.ts";
import { VERDICTS } from "../guard/summary.ts";
import type { Impact } from "../plan/impact.ts";
import type { Coverage } from "../plan/trial.ts";
import { verdictOf } from "../plan/verdict.ts";

/** An impact, and which extensions it speaks for. */
export interface Assessment extends Impact, Partial<Coverage> {
  total: number;
}

/** What a command's JSON says of it. */
export function impactFields(impact: Assessment | undefined): object {
  if (!impact) return {};
  const { extensions, unreadable, doubts, unchecked = [], assumed = [], catalogOnly } = impact;
  const { kind } = verdictOf(impact);
  return {
    verdict: VERDICTS[kind],
    impact: extensions,
    ...(catalogOnly && { catalogOnly }),
    ...(unchecked.length > 0 && { unchecked }),
    ...(assumed.length > 0 && { assumed }),
    ...(kind === "unknown" && { incomplete: true, unreadable, doubts }),
  };
}

/** The gate of `--fail-on-harm`. `subject` is what would do the harm. */
export function refuseHarm(subject: string, impact: Assessment | undefined): void {
  if (!impact) throw new Error(`${subject} was checked against no extension`);
  const danger = dangerOf(impact);
  if (danger) throw new Error(`${subject} ${danger}`);
}

/** A phrase that follows "this", unless it is known to do no harm. */
export function dangerOf(impact: Impact): string | undefined {
  const { kind, harmed } = verdictOf(impact);
  const dangers = [
    kind === "unknown" && "has an impact that cannot be worked out",
    harmed.length > 0 && `harms ${countOf(harmed.length, "extension")}: ${firstFew(harmed.map(quote), 10)}`,
  ];
  return kind === "harmless" ? undefined : dangers.filter(Boolean).join(", and ");
}
