import type { CatalogSpec } from "../../api/spec.ts";
import {
  type CatalogStatus,
  keptRevisions,
  type ImpactSummary,
  type ProposedRevision,
  type PublishedRevision,
  type Revision,
} from "../../api/status.ts";
import { countOf, firstFew } from "../../fbc/wording.ts";

/** How a revision differs from the served one. */
export interface Changes {
  summary: string;
  /** What Guarded does not let through. */
  harms: string[];
}

export type Hold = Pick<ProposedRevision, "reason" | "message">;

export interface PublishFacts {
  spec: CatalogSpec;
  /** The hash of what the spec asks for now. */
  request: string;
  /** Of the proposed revision. Undefined when it, or the served one, is not at hand. */
  changes: Changes | undefined;
  /** Of the proposed revision. Undefined when the Catalog does not reach OLM, or no extensions can exist. */
  impact?: ImpactSummary;
}

const HARMS_SHOWN = 5;

/** The revision that should be served in place of the present one, if any. */
export function nextServed(status: CatalogStatus, facts: PublishFacts): Revision | undefined {
  const { proposed, revision } = status;
  if (proposed && !holdOf(proposed, status, facts)) return proposed;
  const pinned = keptRevisions(status).find(({ digest }) => digest === facts.spec.publish.pinnedDigest);
  return pinned && pinned !== revision && !refusalOf(pinned, facts.spec) ? pinned : undefined;
}

/** Why a proposed revision may not be served. */
export function holdOf(proposed: Revision, status: CatalogStatus, facts: PublishFacts): Hold | undefined {
  const { digest } = proposed;
  const { approvedDigest, pinnedDigest } = facts.spec.publish;
  if (digest === status.revision?.digest) return undefined;
  const refusal = refusalOf(proposed, facts.spec);
  if (refusal) return refusal;
  if (digest === pinnedDigest) return undefined;
  if (pinnedDigest) {
    return { reason: "Pinned", message: `revision ${digest} is held while spec.publish.pinnedDigest names another` };
  }
  const why = digest === approvedDigest ? undefined : whyApprovalIsNeeded(proposed, status, facts);
  if (!why) return undefined;
  const message = `revision ${digest} is held because ${why}; to publish it, set spec.publish.approvedDigest to that digest`;
  return { reason: "AwaitingApproval", message };
}

export function refusalOf({ digest, findings, firstFindings }: Revision, spec: CatalogSpec): Hold | undefined {
  if (findings === 0 || spec.validation === "Lenient") return undefined;
  const named = digest === spec.publish.approvedDigest || digest === spec.publish.pinnedDigest;
  const count = countOf(findings, "finding");
  const verdict = named ? ", so under Strict validation it can be neither approved nor pinned" : "";
  const fix = "fix the catalog, exclude the package or set validation to Lenient";
  return { reason: "InvalidCatalog", message: `revision ${digest} has ${count}${verdict}: ${firstFindings}; ${fix}` };
}

function whyApprovalIsNeeded(proposed: Revision, status: CatalogStatus, facts: PublishFacts): string | undefined {
  const { policy, scope } = facts.spec.publish;
  const installed = scope === "Installed" ? facts.impact : undefined;
  const subject = `the policy is ${policy}`;
  const unscoped = scope === "Installed" && !installed ? " (scope Installed needs spec.olm and OLM v1)" : "";
  if (policy === "Manual" && !installed) return subject + unscoped;
  if (proposed.request !== facts.request) return "the spec has since named another source";
  if (policy === "Automatic" || proposed.digest === status.lost) return undefined;
  if (status.lost) return `${subject}, and the revision to compare it with is lost`;
  if (status.revision && !facts.changes)
    return "it cannot be compared with the served revision until both are restored";
  const causes = [...causesIn(facts.impact, policy), ...((!installed && facts.changes?.harms) || [])];
  return causes.length > 0 ? `${subject}${unscoped}: ${firstFew(causes, HARMS_SHOWN)}` : undefined;
}

/** Anyone may read a message, so it names no extension. */
function causesIn(impact: ImpactSummary | undefined, policy: "Guarded" | "Manual"): string[] {
  const { affected = 0, harmed = 0, incomplete } = impact ?? {};
  return [
    incomplete && `its impact on installed extensions is not known (${incomplete.message})`,
    harmed > 0 && `harms ${countOf(harmed, "installed extension")}`,
    policy === "Manual" && affected > harmed && `affects ${countOf(affected, "installed extension")}`,
  ].filter((cause) => typeof cause === "string");
}

/** Whether going from one status to the other would drop a pinned revision that has yet to be published. */
export function dropsPinned({ proposed }: CatalogStatus, after: CatalogStatus, spec: CatalogSpec): boolean {
  if (!proposed || proposed.digest !== spec.publish.pinnedDigest || refusalOf(proposed, spec)) return false;
  return !keptRevisions(after).some(({ digest }) => digest === proposed.digest);
}

/** Makes a kept revision the served one. */
export function publish(
  status: CatalogStatus,
  next: Revision,
  changes: string | undefined,
  now: number,
): CatalogStatus {
  const { revision: old, proposed, history = [] } = status;
  const rest = proposed?.digest === next.digest ? undefined : proposed;
  if (old?.digest === next.digest) {
    return {
      ...status,
      proposed: rest,
      lost: undefined,
      revision: { ...bare(next), changes: old.changes, publishedAt: old.publishedAt },
    };
  }
  // What a pin displaces is still the source's newest, and comes back when the pin goes.
  const displaced = old && !proposed ? { ...bare(old), reason: "Pinned" as const, message: "" } : undefined;
  // Readers order revisions by this time, and the last leader's clock may have been ahead.
  const earliest = Date.parse((old ?? history[0])?.publishedAt ?? "1970") + 1;
  return {
    ...status,
    revision: { ...bare(next), changes, publishedAt: new Date(Math.max(now, earliest)).toISOString() },
    proposed: rest ?? displaced,
    history: [...(old ? [old] : []), ...history].filter(({ digest }) => digest !== next.digest),
    lost: undefined,
  };
}

export function trimHistory(history: PublishedRevision[] = [], spec: CatalogSpec): PublishedRevision[] | undefined {
  const { historyLimit, pinnedDigest } = spec.publish;
  const kept = history.filter(({ digest }, index) => index < historyLimit || digest === pinnedDigest);
  return kept.length > 0 ? kept : undefined;
}

/** A revision without what only its place in the status adds. */
export function bare(revision: Revision & Partial<PublishedRevision & ProposedRevision>): Revision {
  const {
    publishedAt: _publishedAt,
    reason: _reason,
    message: _message,
    heldAt: _heldAt,
    impact: _impact,
    ...rest
  } = revision;
  return rest;
}
