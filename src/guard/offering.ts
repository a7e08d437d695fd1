import type { Catalog } from "../api/catalog.ts";
import { policyOf } from "../api/spec.ts";
import type { Offering } from "../api/status.ts";
import { isApproved, usedApprovals } from "./approval.ts";
import { harmHoldOf, type Judgement } from "./harm-hold.ts";
import { causesIn, howToApprove } from "./policy.ts";
import { summaryOf } from "./summary.ts";

/** How a Catalog stands with OLM. `replaces` is what a ClusterCatalog of its name, which is not yet its own, serves. */
export type Standing =
  { kind: "offered" | "withoutOlm" | "unknown" } | { kind: "waiting"; replaces: string | undefined };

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
  if (!spec.olm || !digest || policyOf(spec).policy === "Automatic") return undefined;
  if (standing.kind === "withoutOlm") return { digest, unchecked: true };
  if (standing.kind === "offered") return { digest };
  const replaces = standing.kind === "waiting" ? standing.replaces : before?.replaces;
  const wasApproved = before?.approved && before.digest === digest && before.replaces === replaces;
  const approved =
    wasApproved || digest === spec.publish.pinnedDigest || isApproved(digest, spec, usedApprovals(catalog));
  if (approved) return { digest, replaces, approved };
  if (standing.kind === "unknown") return before;
  return isNew ? { digest, replaces } : "askPolicy";
}

export function offeringByPolicy(
  catalog: Catalog,
  digest: string,
  replaces: string | undefined,
  judgement: Judgement,
): Offering {
  const { spec, status } = catalog;
  const { policy, scope } = policyOf(spec);
  const harm = harmHoldOf(catalog, status.offering, digest, judgement);
  const causes = causesIn(judgement, harm, policy === "Manual" && scope === "Installed" ? policy : "Guarded");
  if (spec.suspend && status.offering?.message) causes.push("spec.suspend is true");
  if (causes.length === 0) return { digest, replaces };
  const impact = summaryOf(judgement);
  const message = `the served revision ${digest} is kept from OLM because the policy is ${policy}: ${causes.join(", ")}; ${howToApprove(digest, catalog)}`;
  return { digest, replaces, message, impact, harm };
}
