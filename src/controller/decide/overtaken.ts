// The revisions that were proposed, and gave way to a newer one before they were published.
import type { Catalog } from "../../api/catalog.ts";
import type { CatalogSpec } from "../../api/spec.ts";
import {
  type CatalogStatus,
  keptRevisions,
  MAX_OVERTAKEN,
  type Revision,
  type WaitingRevision,
} from "../../api/status.ts";
import { isApproved, usedApprovals } from "../../guard/approval.ts";
import { refusalOf } from "../../guard/policy.ts";
import { ripeAt } from "../../guard/timing.ts";

/** Makes a revision the source's newest. If the source has had it before, what came after it is withdrawn. */
export function propose(status: CatalogStatus, revision: Revision, now: number): CatalogStatus {
  const { proposed, overtaken = [] } = status;
  const { digest } = revision;
  const wasServed = (wanted: string): boolean =>
    [status.revision, ...(status.history ?? [])].some((it) => it?.digest === wanted);
  // What was rolled back from must not come back by its age.
  const waiting = [...(proposed && !wasServed(proposed.digest) ? [proposed] : []), ...overtaken];
  const kept = wasServed(digest) ? [] : waiting.slice(waiting.findIndex((it) => it.digest === digest) + 1);
  const known = keptRevisions(status).find((it) => it.digest === digest);
  const storedAt = known?.storedAt ?? known?.publishedAt ?? new Date(now).toISOString();
  return {
    ...status,
    proposed: { ...revision, storedAt, reason: "AwaitingApproval", message: "" },
    overtaken: kept.length > 0 ? kept : undefined,
  };
}

/** The one that is to be judged beside the proposed revision: the approved one, or else the newest that is old enough. */
export function contenderOf(status: CatalogStatus, catalog: Catalog, now: number): WaitingRevision | undefined {
  const { proposed, overtaken = [] } = status;
  const { spec } = catalog;
  const { publish } = spec;
  if (publish.pinnedDigest) return undefined;
  const approved = overtaken.find(({ digest }) => isApproved(digest, spec, usedApprovals(catalog)));
  const isFit = (it: Revision): boolean => ripeAt(it, publish, now) <= now && !refusalOf(it, spec);
  if (approved || !(publish.minimumAge ?? publish.windows?.length) || (proposed && isFit(proposed))) return approved;
  return overtaken.find(isFit);
}

/**
 * Keeps the next to come of age, or a source that changes often would never move. Of the others that are too young, the
 * one goes that came soonest after the one before it.
 */
export function trimOvertaken(overtaken: WaitingRevision[] = [], spec: CatalogSpec, now: number): WaitingRevision[] {
  const { publish } = spec;
  const isNamed = ({ digest }: Revision): boolean =>
    digest === publish.approvedDigest || digest === publish.pinnedDigest;
  let kept = overtaken.filter((it) => !refusalOf(it, spec));
  while (kept.length > MAX_OVERTAKEN) {
    const spare = kept.filter((it) => !isNamed(it));
    const times = spare.map((it) => ripeAt(it, publish, now));
    const ripe = spare.filter((_, index) => (times[index] ?? 0) <= now);
    const gaps = times.map((time, index) =>
      (times[index + 1] ?? 0) > now ? time - (times[index + 1] ?? 0) : Infinity,
    );
    const dropped = ripe.length > 1 ? ripe.at(-1) : spare[gaps.indexOf(Math.min(...gaps))];
    kept = kept.filter((it) => it !== dropped);
  }
  return kept;
}
