import { type ImpactSummary, MAX_IMPACT_NAMES } from "../api/impact-summary.ts";
import { clip } from "../runtime/wording.ts";
import type { Judgement } from "./harm-hold.ts";

const MAX_WHY_CHARACTERS = 2000;

export const VERDICTS = { harmless: "Harmless", harmful: "Harmful", unknown: "Unknown" } as const;

/** What a status says of an impact. */
export function summaryOf(judgement: Judgement): ImpactSummary | undefined {
  if (judgement.kind === "notOffered") return undefined;
  const { affected, harmed } = judgement;
  const names = [...new Set([...harmed, ...affected])].slice(0, MAX_IMPACT_NAMES);
  return {
    verdict: VERDICTS[judgement.kind],
    affected: affected.length,
    harmed: harmed.length,
    ...(judgement.harms && { harms: judgement.harms }),
    ...(names.length > 0 && { names }),
    ...(judgement.catalogOnly && { catalogOnly: true }),
    ...(judgement.kind === "unknown" && { incomplete: { message: clip(judgement.why, MAX_WHY_CHARACTERS) } }),
  };
}
