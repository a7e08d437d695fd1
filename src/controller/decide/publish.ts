import type { CatalogSpec } from "../../api/spec.ts";
import {
  type CatalogStatus,
  type EarlierRevision,
  keptRevisions,
  type PublishedRevision,
  type Revision,
  verifiedRevision,
  type WaitingRevision,
} from "../../api/status.ts";
import { refusalOf } from "../../guard/policy.ts";

/** The pinned revision, if it should be served in place of the present one. */
export function pinnedToServe(status: CatalogStatus, spec: CatalogSpec): Revision | undefined {
  const pinned = keptRevisions(status).find(({ digest }) => digest === spec.publish.pinnedDigest);
  return pinned && pinned !== status.revision && !refusalOf(pinned, spec) ? pinned : undefined;
}

/** Makes a kept revision the served one. */
export function publish(
  status: CatalogStatus,
  next: Revision,
  record: Pick<PublishedRevision, "changes" | "publication">,
  now: number,
): CatalogStatus {
  const { revision: old, proposed, history = [], overtaken = [] } = status;
  const rest = proposed?.digest === next.digest ? undefined : proposed;
  if (old?.digest === next.digest) {
    const { changes, publishedAt, publication, verified, storedAt } = old;
    const revision = { ...bare(next), changes, publishedAt, publication, verified, storedAt };
    return { ...status, proposed: rest, lost: undefined, revision };
  }
  // What a pin displaces is still the source's newest, and comes back when the pin goes.
  const displaced = old && !proposed ? { ...bare(old), reason: "Pinned" as const, message: "" } : undefined;
  // Readers order revisions by this time, and the last leader's clock may have been ahead.
  const earliest = Date.parse((old ?? history[0])?.publishedAt ?? "1970") + 1;
  const publishedAt = new Date(Math.max(now, earliest)).toISOString();
  const earlier = history.find(({ digest }) => digest === next.digest);
  // Nobody should be promoted to what was rolled back from.
  const left = old && earlier && record.publication?.how === "Pin" ? { ...old, verified: undefined } : old;
  const place = rest ? overtaken.findIndex(({ digest }) => digest === next.digest) : 0;
  return {
    ...status,
    revision: { ...bare(next), ...record, publishedAt, verified: earlier?.verified },
    proposed: rest ?? displaced,
    overtaken: place < 0 ? overtaken : overtaken.slice(0, place),
    history: [...(left ? [left] : []), ...history].filter(({ digest }) => digest !== next.digest),
    lost: undefined,
  };
}

export function trimHistory(status: CatalogStatus, spec: CatalogSpec): EarlierRevision[] | undefined {
  const { historyLimit, pinnedDigest } = spec.publish;
  const named = [pinnedDigest, verifiedRevision(status)?.digest];
  const kept = (status.history ?? []).filter(({ digest }, index) => index < historyLimit || named.includes(digest));
  return kept.length > 0 ? kept : undefined;
}

/** A revision without what only its place in the status adds. */
export function bare(revision: Revision & Partial<EarlierRevision & WaitingRevision>): Revision {
  const {
    missing: _missing,
    publishedAt: _publishedAt,
    publication: _publication,
    verified: _verified,
    reason: _reason,
    message: _message,
    until: _until,
    heldAt: _heldAt,
    impact: _impact,
    harm: _harm,
    ...rest
  } = revision;
  return rest;
}
