import { countOf, firstFew, quote } from "../fbc/wording.ts";
import type { Extension } from "../plan/extension.ts";
import { type Impact, isHarmed } from "../plan/impact.ts";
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
  const { extensions, unreadable } = impact;
  return { impact: extensions, ...(unreadable.length > 0 && { incomplete: true, unreadable }) };
}

/** A phrase that follows "this", unless it is known to do no harm. */
export function dangerOf({ extensions, unreadable }: Impact): string | undefined {
  const harmed = extensions.filter(isHarmed).map(({ name }) => quote(name));
  if (harmed.length > 0) return `harms ${countOf(harmed.length, "extension")}: ${firstFew(harmed, 10)}`;
  return unreadable.length > 0 ? "has an impact that cannot be worked out" : undefined;
}
