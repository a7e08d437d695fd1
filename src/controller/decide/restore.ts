import { recipeOf } from "../../api/recipe.ts";
import type { Attempt, CatalogStatus, Revision } from "../../api/status.ts";
import { type AttemptFacts, advance, backoffEnd, newAttempt, retryAt } from "./attempt.ts";

const GONE_FROM_SOURCE = new Set(["NotFound", "SourceChanged"]);

export interface RestoreFacts extends AttemptFacts {
  /** Whether this reconcile acts on a refresh. */
  refreshed: boolean;
  /** Whether this reconcile acts on a new spec. */
  edited: boolean;
}

/** Unpacks again a revision of which no copy is left, or gives it up when the source no longer has it. */
export function decideRestore(status: CatalogStatus, missing: Revision[], facts: RestoreFacts): CatalogStatus {
  const wanted = nextToRestore(missing, status.restore, facts);
  if (!wanted) return { ...status, restore: undefined };
  const attempt = attemptAt(wanted, status.restore, facts);
  const restore = advance(attempt, { ...facts, job: facts.job?.name === attempt.job ? facts.job : undefined });
  if (restore.digest === wanted.digest) return { ...status, restore: undefined };
  const gone = restore.digest !== undefined || GONE_FROM_SOURCE.has(restore.failure?.reason ?? "");
  return gone ? giveUp(status, wanted) : { ...status, restore };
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
  const next = { ...newAttempt(wanted, before), failures: before.failures };
  return { ...next, job: facts.nameOf(next) };
}

function giveUp(status: CatalogStatus, { key, digest }: Revision): CatalogStatus {
  const unlessLost = <T extends { key: string }>(item: T | undefined): T | undefined =>
    item?.key === key ? undefined : item;
  return {
    ...status,
    revision: unlessLost(status.revision),
    proposed: unlessLost(status.proposed),
    history: status.history?.filter(unlessLost),
    attempt: unlessLost(status.attempt),
    lost: status.revision?.key === key ? digest : status.lost,
    restore: undefined,
    // Clearing this forces the source to be resolved again, and what it has now goes through the usual policy.
    resolution: undefined,
  };
}
