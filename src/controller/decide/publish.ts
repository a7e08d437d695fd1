import type { CatalogSpec } from "../../api/spec.ts";
import {
  type CatalogStatus,
  type EarlierRevision,
  keptRevisions,
  type ProposedRevision,
  type Revision,
} from "../../api/status.ts";
import { holdOf, type PolicyFacts, refusalOf } from "../../guard/policy.ts";

/** The revision that should be served in place of the present one, if any. */
export function nextServed(status: CatalogStatus, facts: PolicyFacts): Revision | undefined {
  const { proposed, revision } = status;
  const { spec } = facts.catalog;
  if (proposed && !holdOf(proposed, status, facts)) return proposed;
  const pinned = keptRevisions(status).find(({ digest }) => digest === spec.publish.pinnedDigest);
  return pinned && pinned !== revision && !refusalOf(pinned, spec) ? pinned : undefined;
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

export function trimHistory(history: EarlierRevision[] = [], spec: CatalogSpec): EarlierRevision[] | undefined {
  const { historyLimit, pinnedDigest } = spec.publish;
  const kept = history.filter(({ digest }, index) => index < historyLimit || digest === pinnedDigest);
  return kept.length > 0 ? kept : undefined;
}

/** A revision without what only its place in the status adds. */
export function bare(revision: Revision & Partial<EarlierRevision & ProposedRevision>): Revision {
  const {
    missing: _missing,
    publishedAt: _publishedAt,
    reason: _reason,
    message: _message,
    heldAt: _heldAt,
    impact: _impact,
    harm: _harm,
    ...rest
  } = revision;
  return rest;
}
