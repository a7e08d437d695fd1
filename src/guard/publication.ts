// The record of how a revision went out.
import type { Catalog } from "../api/catalog.ts";
import { type ImpactSummary, keptRevisions, type Publication } from "../api/status.ts";
import { countOf } from "../runtime/wording.ts";
import { isApproved, usedApprovals } from "./approval.ts";

const PHRASES = { Policy: "by the policy", Approval: "approved", Pin: "pinned", Promotion: "promoted" };

/** `impact` is the controller's own, if it has one. `checksNames` says that admission vouches for `decision.user`. */
export function publicationOf(
  catalog: Catalog,
  digest: string,
  impact: ImpactSummary | undefined,
  checksNames: boolean,
): Publication {
  const { spec, status, managers } = catalog;
  const isPin = digest === spec.publish.pinnedDigest;
  if (!isPin && !isApproved(digest, spec, usedApprovals(catalog))) return { how: "Policy" };
  const given = spec.publish.decision;
  // A decision stays in the spec, where a later edit from git may name its digest again.
  const isSpent = given?.at && keptRevisions(status).some((it) => it.publication?.decidedAt === given.at);
  const decision = given?.digest === digest && (given.action === "Pin") === isPin && !isSpent ? given : undefined;
  const { user, at, reason, promotedFrom } = decision ?? {};
  return {
    how: isPin ? "Pin" : decision?.action === "Promote" ? "Promotion" : "Approval",
    user,
    isClaimed: user && !checksNames ? true : undefined,
    manager: user ? undefined : managers?.[isPin ? "pinnedDigest" : "approvedDigest"],
    decidedAt: at,
    comment: reason,
    promotedFrom,
    accepted: impact && impact.verdict !== "Unknown" ? impact : (decision?.accepted ?? impact),
  };
}

/** Such as `approved by alice (as claimed), accepting harm to 2 extensions (CrdDeleted): "ticket 12"`. */
export function describePublication(publication: Publication): string {
  const { how, user, isClaimed, manager, comment, promotedFrom, accepted } = publication;
  const kinds = accepted?.harms ? ` (${accepted.harms.join(", ")})` : "";
  return [
    PHRASES[how],
    promotedFrom && ` from ${promotedFrom}`,
    user && ` by ${user}${isClaimed ? " (as claimed)" : ""}`,
    manager && ` by the field manager ${manager}`,
    accepted?.harmed ? `, accepting harm to ${countOf(accepted.harmed, "extension")}${kinds}` : "",
    accepted?.verdict === "Unknown" && ", with an impact that was not known",
    comment && `: ${JSON.stringify(comment)}`,
  ]
    .filter(Boolean)
    .join("");
}
