import type { Catalog } from "../api/catalog.ts";
import { policyOf } from "../api/spec.ts";
import { type CatalogStatus, type HarmHold, MAX_HARMED_NAMES } from "../api/status.ts";
import type { Verdict } from "../plan/verdict.ts";
import { stableJson } from "../runtime/stable-json.ts";

/** A verdict on a Catalog's move. One that does not reach OLM has none. */
export type Judgement = Verdict | { kind: "notOffered" };

type Held = { digest: string; harm?: HarmHold };

/** Whose hold a proposed revision takes over: the last one proposed, or the served one while it is kept from OLM. */
export function lastHeld({ proposed, offering }: CatalogStatus): Held | undefined {
  return proposed?.harm ? proposed : offering;
}

/**
 * A hold for harm ends only on proof, so it is written down, and passes from one proposed revision to the next.
 * An edit of the Catalog's own labels, `spec.olm` or `spec.catalogSource` may hide the harm, and so proves nothing.
 */
export function harmHoldOf(
  { metadata: { labels = {} }, spec }: Catalog,
  earlier: Held | undefined,
  digest: string,
  judgement: Judgement,
): HarmHold | undefined {
  if (spec.publish.policy === "Automatic") return undefined;
  const before = earlier?.harm;
  const { name, namespace, priority } = spec.catalogSource ?? {};
  const catalogSource = spec.catalogSource && JSON.stringify({ name, namespace, priority });
  const terms = { labels, priority: spec.olm?.priority, catalogSource };
  const isEdited = before && stableJson({ ...before, ...terms }) !== stableJson(before);
  if (before && (isEdited || (before.needsApproval && earlier.digest === digest)))
    return { ...before, needsApproval: true };
  if (policyOf(spec).policy === "Automatic") return undefined;

  const isProof = judgement.kind === "harmless" || judgement.kind === "harmful";
  const harmed = judgement.kind === "notOffered" ? [] : judgement.harmed;
  const names = [...new Set([...(isProof ? [] : (before?.names ?? [])), ...harmed])].sort();
  if (names.length === 0) return undefined;
  return {
    ...terms,
    names: names.slice(0, MAX_HARMED_NAMES),
    needsApproval: names.length > MAX_HARMED_NAMES || undefined,
  };
}
