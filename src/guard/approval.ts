import type { Catalog } from "../api/catalog.ts";
import { type CatalogSpec, policyOf } from "../api/spec.ts";
import { type ApprovalStatus, type CatalogStatus, keptRevisions, MAX_USED_APPROVALS } from "../api/status.ts";

/** The approvals that have served a revision. */
export type Used = Pick<ApprovalStatus, "used" | "round">;

/** Whether the spec approves that digest, with an approval that has not served it before. */
export function isApproved(digest: string, { publish }: CatalogSpec, { used, round }: Used): boolean {
  return publish.approvedDigest === digest && (!used.includes(digest) || (publish.approvalRound ?? 1) > round);
}

/** The `approvalRound` that it takes to approve that digest anew. Undefined when its digest alone will do. */
export function roundToApprove(digest: string, { used, round }: Used): number | undefined {
  return used.includes(digest) ? round + 1 : undefined;
}

export function usedApprovals({ metadata, spec, status }: Catalog): Used {
  const { approval, revision, proposed, history = [] } = status;
  const { approvedDigest: digest } = spec.publish;
  if (approval) return approval;
  // Version 0.2 kept no record. An approval that it had seen was used, unless it was about to be.
  const wasServed = history.some((earlier) => earlier.digest === digest);
  const isAboutToBe = proposed?.digest === digest && !wasServed;
  // The spec may have been edited during the upgrade. That version gave a guarded Catalog no `offering` either.
  const isUpgrading = spec.olm && !status.offering && policyOf(spec).policy !== "Automatic";
  const wasSeen = status.observedGeneration === metadata.generation || (isUpgrading && wasServed);
  const wasUsed = digest && revision && wasSeen && !isAboutToBe;
  return { used: wasUsed ? [digest] : [], round: 1 };
}

/** What the status says of approvals, once the rest of it is decided. */
export function approvalStatus(status: CatalogStatus, spec: CatalogSpec, before: Used): ApprovalStatus | undefined {
  const { approvedDigest: digest, approvalRound = 1 } = spec.publish;
  const { used, round } = before;
  if (!digest) return used.length > 0 ? { used, round } : undefined;
  const subject = "spec.publish.approvedDigest names";
  if (digest === (status.revision?.digest ?? status.lost)) {
    return {
      state: "Served",
      message: `${subject} the served revision`,
      used: [digest, ...used.filter((other) => other !== digest)].slice(0, MAX_USED_APPROVALS),
      round: Math.max(round, approvalRound),
    };
  }
  if (!isApproved(digest, spec, before)) {
    const message = `${subject} a revision that was served and then replaced, so it has no effect; to approve that revision anew, set spec.publish.approvalRound to ${round + 1}`;
    return { state: "Spent", message, used, round };
  }
  return keptRevisions(status).some((kept) => kept.digest === digest)
    ? {
        state: "Pending",
        message: `${subject} a kept revision, which is published once it is proposed or overtaken and nothing else holds it`,
        used,
        round,
      }
    : {
        state: "NotFound",
        message: `${subject} no revision that this Catalog keeps; it takes effect if the source gives that one`,
        used,
        round,
      };
}
