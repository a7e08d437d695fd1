import { type ImpactSummary, MAX_IMPACT_NAMES } from "../api/status.ts";
import type { Judgement } from "./harm-hold.ts";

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
    ...(names.length > 0 && { names }),
    ...(judgement.catalogOnly && { catalogOnly: true }),
    ...(judgement.kind === "unknown" && { incomplete: { message: judgement.why } }),
  };
}
