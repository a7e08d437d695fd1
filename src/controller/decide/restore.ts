import { recipeOf } from "../../api/recipe.ts";
import type { Attempt, CatalogStatus, Revision } from "../../api/status.ts";
import type { Copy } from "../../ports/revisions.ts";
import { type AttemptFacts, advance, backoffEnd, failed, named, newAttempt, retryAt } from "./attempt.ts";

const GONE_FROM_SOURCE = new Set(["NotFound", "SourceChanged"]);

export interface RestoreFacts extends AttemptFacts {
  /** Whether this reconcile acts on a refresh. */
  refreshed: boolean;
  /** Whether this reconcile acts on a new spec. */
  edited: boolean;
  pinnedDigest: string | undefined;
  copyOf(revision: Revision): Copy;
}

/** Unpacks again a revision of which no copy is at hand, for as long as it is wanted. */
export function decideRestore(status: CatalogStatus, missing: Revision[], facts: RestoreFacts): CatalogStatus {
  const wanted = nextToRestore(missing, status.restore, facts);
  if (!wanted) return { ...status, restore: undefined };
  const attempt = attemptAt(wanted, status.restore, facts);
  const restore = advance(attempt, { ...facts, job: facts.job?.name === attempt.job ? facts.job : undefined });
  if (restore.digest === wanted.digest) return { ...status, restore: undefined };

  const mayGiveUp = facts.copyOf(wanted) === "absent" && wanted.digest !== facts.pinnedDigest;
  if (restore.digest) {
    if (mayGiveUp) return giveUp(status, wanted);
    const message = `the source of revision ${wanted.digest} now gives other records; bring back a copy, or choose another revision`;
    return { ...status, restore: failed(attempt, { reason: "SourceChanged", message, retry: "onChange" }, facts.now) };
  }
  if (!restore.failedAt || !GONE_FROM_SOURCE.has(restore.failure?.reason ?? "")) return { ...status, restore };
  const isServed = wanted.key === status.revision?.key;
  // The source's newest takes a proposal's place, and that may well be the same content again.
  if (mayGiveUp && !isServed) return giveUp(status, wanted);

  const isReplaceable = !facts.pinnedDigest && !isOnlyEarlier(status, wanted.key);
  const lost = isReplaceable && mayGiveUp ? wanted.digest : status.lost;
  const isNews = restore.failedAt !== attempt.failedAt || lost !== status.lost;
  return {
    ...status,
    lost,
    // A registry that is being refilled says "not found" too.
    restore: restore.failedAt === attempt.failedAt ? restore : withBackoff(restore),
    resolution: isReplaceable && isNews ? undefined : status.resolution,
  };
}

function isOnlyEarlier({ revision, proposed, attempt }: CatalogStatus, key: string): boolean {
  return [revision, proposed, attempt].every((item) => item?.key !== key);
}

function withBackoff(restore: Attempt): Attempt {
  return { ...restore, failure: restore.failure && { ...restore.failure, retry: "withBackoff" } };
}

/** When a failed restore is tried again, or makes way for another. */
export function restoreDueAt(restore: Attempt | undefined, missing: Revision[]): number | undefined {
  return missing.length > 1 ? backoffEnd(restore) : retryAt(restore);
}

/** They alternate, so that one whose source keeps failing does not keep the other from being served. */
function nextToRestore(missing: Revision[], before: Attempt | undefined, facts: RestoreFacts): Revision | undefined {
  const index = missing.findIndex(({ key }) => key === before?.key);
  if (index < 0 || facts.edited) return missing[0];
  const isOver = (restoreDueAt(before, missing) ?? Number.POSITIVE_INFINITY) <= facts.now;
  return missing[isOver ? (index + 1) % missing.length : index];
}

function attemptAt(wanted: Revision, before: Attempt | undefined, facts: RestoreFacts): Attempt {
  if (!before || (before.failedAt && facts.refreshed)) return newAttempt(wanted, before);
  if (before.key === wanted.key) return { ...before, ...recipeOf(wanted) };
  // The backoff goes on growing from one to the next.
  return named({ ...newAttempt(wanted, before), failures: before.failures }, facts);
}

function giveUp(status: CatalogStatus, { key, digest }: Revision): CatalogStatus {
  const unlessLost = <T extends { key: string }>(item: T | undefined): T | undefined =>
    item?.key === key ? undefined : item;
  return {
    ...status,
    revision: unlessLost(status.revision),
    proposed: unlessLost(status.proposed),
    overtaken: status.overtaken?.filter(unlessLost),
    history: status.history?.filter(unlessLost),
    attempt: unlessLost(status.attempt),
    lost: status.revision?.key === key ? digest : status.lost,
    restore: undefined,
    // Clearing this forces the source to be resolved again, and what it has now goes through the usual policy.
    resolution: isOnlyEarlier(status, key) ? status.resolution : undefined,
  };
}
