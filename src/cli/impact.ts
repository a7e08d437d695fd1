import { countOf, firstFew, quote } from "../runtime/wording.ts";
import type { Extension } from "../plan/extension.ts";
import { VERDICTS } from "../guard/summary.ts";
import type { Impact } from "../plan/impact.ts";
import { verdictOf } from "../plan/verdict.ts";
import { tell } from "./output.ts";

/** An impact, and how many extensions were looked at. */
export interface Assessment extends Impact {
  total: number;
}

/** The extensions of `-f`. */
export async function extensionsIn(path: string): Promise<Extension[]> {
  const extensions = await (await import("../standalone/manifests.ts")).readExtensions(path);
  if (extensions.length === 0) tell(`warning: ${path === "-" ? "standard input" : path} holds no ClusterExtension`);
  return extensions;
}

/** What a command's JSON says of it. */
export function impactFields(impact: Impact | undefined): object {
  if (!impact) return {};
  const { extensions, unreadable, doubts } = impact;
  const { kind } = verdictOf(impact);
  return {
    verdict: VERDICTS[kind],
    impact: extensions,
    ...(kind === "unknown" && { incomplete: true, unreadable, doubts }),
  };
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
