import type { Catalog } from "../api/catalog.ts";
import { isForOlm, policyOf } from "../api/spec.ts";
import type { Offering } from "../api/status.ts";
import { isApproved, usedApprovals } from "./approval.ts";
import { harmHoldOf, type Judgement } from "./harm-hold.ts";
import { causesIn, howToApprove } from "./policy.ts";
import { stableJson } from "../runtime/stable-json.ts";
import { summaryOf } from "./summary.ts";

/** How a Catalog stands with OLM. It is `waiting` while a ClusterCatalog or a CatalogSource is not yet its own. */
export interface Standing extends Pick<Offering, "replaces" | "catalogSource"> {
  kind: "offered" | "waiting" | "withoutOlm" | "unknown";
}

type Terms = Pick<Offering, "replaces" | "catalogSource" | "withoutMirror">;

/** What a verdict on an offering was for. It clears nothing else. */
export function termsOf({ replaces, catalogSource, withoutMirror }: Terms): Terms {
  return { replaces, catalogSource, withoutMirror };
}

/**
 * To OLM, the making of a mirror is a publication too, as when `spec.olm` is added or a ClusterCatalog is put under
 * guard. This decides it where no look at the impact is needed. `isNew` is for a revision that is published just now.
 */
export function offeringByRule(
  catalog: Catalog,
  digest: string | undefined,
  standing: Standing,
  isNew: boolean,
): Offering | "askPolicy" | undefined {
  const { spec, status } = catalog;
  const before = status.offering;
  if (!isForOlm(spec) || !digest || policyOf(spec).policy === "Automatic") return undefined;
  const terms = termsFor(catalog, standing.kind === "unknown" ? (before ?? {}) : standing);
  if (standing.kind === "withoutOlm") return { digest, ...terms, unchecked: true };
  if (standing.kind === "offered") return { digest, ...terms };
  const wasApproved = before?.approved && before.digest === digest && stableJson(termsOf(before)) === stableJson(terms);
  const approved =
    wasApproved || digest === spec.publish.pinnedDigest || isApproved(digest, spec, usedApprovals(catalog));
  if (approved) return { digest, ...terms, approved };
  if (standing.kind === "unknown") return before;
  return isNew ? { digest, ...terms } : "askPolicy";
}

function termsFor({ spec }: Catalog, standing: Terms): Terms {
  return termsOf({ ...standing, withoutMirror: spec.olm ? undefined : true });
}

export function offeringByPolicy(catalog: Catalog, digest: string, standing: Standing, judgement: Judgement): Offering {
  const { spec, status } = catalog;
  const { policy, scope } = policyOf(spec);
  const harm = harmHoldOf(catalog, status.offering, digest, judgement);
  const causes = causesIn(judgement, harm, policy === "Manual" && scope === "Installed" ? policy : "Guarded");
  if (spec.suspend && status.offering?.message) causes.push("spec.suspend is true");
  const terms = termsFor(catalog, standing);
  if (causes.length === 0) return { digest, ...terms };
  const impact = summaryOf(judgement);
  const message = `the served revision ${digest} is kept from OLM because the policy is ${policy}: ${causes.join(", ")}; ${howToApprove(digest, catalog)}`;
  return { digest, ...terms, message, impact, harm };
}
