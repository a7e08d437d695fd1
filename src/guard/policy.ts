// What may be published. The controller obeys it, and the CLI and the page run it to show what an edit will do.
import type { Catalog } from "../api/catalog.ts";
import { type CatalogSpec, policyOf } from "../api/spec.ts";
import type { CatalogStatus, HarmHold, ProposedRevision, Revision } from "../api/status.ts";
import { countOf, firstFew } from "../runtime/wording.ts";
import { isApproved, roundToApprove, usedApprovals } from "./approval.ts";
import { harmHoldOf, type Judgement, lastHeld } from "./harm-hold.ts";
import { waitOf } from "./timing.ts";

export type Hold = Pick<ProposedRevision, "reason" | "message" | "until">;

export interface PolicyFacts {
  /** With the status that was last written. */
  catalog: Catalog;
  /** The hash of what the spec asks for now. */
  request: string | undefined;
  /** What the proposed revision removes or strands. Undefined when it, or the served one, is not at hand. */
  removals: string[] | undefined;
  judgement: Judgement;
  now: number;
}

const CAUSES_SHOWN = 5;

/** Why a proposed revision may not be served. */
export function holdOf(proposed: Revision, status: CatalogStatus, facts: PolicyFacts): Hold | undefined {
  const hold = holdByRule(proposed, status, facts.catalog);
  if (hold !== "askPolicy") return hold ?? delayOf(proposed, status, facts);
  const { digest } = proposed;
  const why = whyApprovalIsNeeded(proposed, status, facts);
  if (why)
    return {
      reason: "AwaitingApproval",
      message: `revision ${digest} is held because ${why}; ${howToApprove(digest, facts.catalog)}`,
    };
  if (!facts.catalog.spec.suspend || digest === status.lost) return delayOf(proposed, status, facts);
  return {
    reason: "Suspended",
    message: `revision ${digest} is held while spec.suspend is true; ${howToApprove(digest, facts.catalog)}`,
  };
}

/** Nothing delays a pin, or a revision with none to replace. */
export function delayOf(proposed: Revision, status: CatalogStatus, { catalog, now }: PolicyFacts): Hold | undefined {
  const { spec } = catalog;
  const { digest } = proposed;
  if (!status.revision || status.lost || [status.revision.digest, spec.publish.pinnedDigest].includes(digest))
    return undefined;
  return waitOf(proposed, spec.publish, isApproved(digest, spec, usedApprovals(catalog)), now);
}

/** What validation, a pin or an approval decides, with no look at the impact. */
export function holdByRule(
  proposed: Revision,
  status: CatalogStatus,
  catalog: Catalog,
): Hold | "askPolicy" | undefined {
  const { digest } = proposed;
  const { spec } = catalog;
  const { approvedDigest, pinnedDigest } = spec.publish;
  if (digest === status.revision?.digest) return undefined;
  const refusal = refusalOf(proposed, spec);
  if (refusal || digest === pinnedDigest) return refusal;
  if (pinnedDigest) {
    return { reason: "Pinned", message: `revision ${digest} is held while spec.publish.pinnedDigest names another` };
  }
  // A lost revision was never replaced, so its approval stands.
  const isBack = digest === status.lost && digest === approvedDigest;
  return isBack || isApproved(digest, spec, usedApprovals(catalog)) ? undefined : "askPolicy";
}

export function refusalOf({ digest, findings, firstFindings }: Revision, spec: CatalogSpec): Hold | undefined {
  if (findings === 0 || spec.validation === "Lenient") return undefined;
  const named = digest === spec.publish.approvedDigest || digest === spec.publish.pinnedDigest;
  const count = countOf(findings, "finding");
  const verdict = named ? ", so under Strict validation it can be neither approved nor pinned" : "";
  const fix = "fix the catalog, exclude the package or set validation to Lenient";
  return { reason: "InvalidCatalog", message: `revision ${digest} has ${count}${verdict}: ${firstFindings}; ${fix}` };
}

export function howToApprove(digest: string, catalog: Catalog): string {
  const round = roundToApprove(digest, usedApprovals(catalog));
  const again = round ? ` and, since an earlier approval of it is spent, spec.publish.approvalRound to ${round}` : "";
  const review = `review it with "kubectl catalog diff --catalog ${catalog.metadata.name}"`;
  return `to publish it, ${review} and set spec.publish.approvedDigest to that digest${again}`;
}

function whyApprovalIsNeeded(proposed: Revision, status: CatalogStatus, facts: PolicyFacts): string | undefined {
  const { catalog, judgement, removals } = facts;
  const { policy, scope } = policyOf(catalog.spec);
  const isScoped = scope === "Installed" && judgement.kind !== "notOffered";
  const subject = `the policy is ${policy}${scope === "Installed" && !isScoped ? " (scope Installed needs OLM, and spec.olm or spec.catalogSource)" : ""}`;
  if (policy === "Manual" && !isScoped) return subject;
  if (proposed.request !== facts.request) return "the spec has since named another source";
  if (proposed.digest === status.lost) return undefined;
  const harm = harmHoldOf(catalog, lastHeld(catalog.status), proposed.digest, judgement);
  if (policy === "Automatic") return harm && EDITED;
  if (status.lost) return `${subject}, and the revision to compare it with is lost`;
  if (status.revision && !removals) return "it cannot be compared with the served revision until both are restored";
  const causes = [...causesIn(judgement, harm, policy), ...((!isScoped && removals) || [])];
  return causes.length > 0 ? `${subject}: ${firstFew(causes, CAUSES_SHOWN)}` : undefined;
}

const EDITED = "it was held for harm, and the Catalog's labels, spec.olm or spec.catalogSource have been edited since";

/** Anyone may read a message, so it names no extension. */
export function causesIn(judgement: Judgement, harm: HarmHold | undefined, policy: "Guarded" | "Manual"): string[] {
  const basis = judgement.kind !== "notOffered" && judgement.catalogOnly ? ", by the catalog alone" : "";
  const harms = (names: string[]): string => `harms ${countOf(names.length, "installed extension")}${basis}`;
  const edited = harm?.needsApproval ? [EDITED] : [];
  const stillHeld = harm && !harm.needsApproval ? ["nothing shows that an earlier harm is gone"] : edited;
  switch (judgement.kind) {
    case "notOffered":
      return stillHeld;
    case "unknown":
      return [
        `its impact on installed extensions is not known (${judgement.why})`,
        ...(judgement.harmed.length > 0 ? [harms(judgement.harmed)] : []),
        ...edited,
      ];
    case "harmful":
      return [harms(judgement.harmed)];
    case "harmless": {
      const isAsked = policy === "Manual" && judgement.affected.length > 0;
      return [
        ...stillHeld,
        ...(isAsked ? [`affects ${countOf(judgement.affected.length, "installed extension")}${basis}`] : []),
      ];
    }
  }
}
