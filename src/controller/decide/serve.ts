import { wholeSeconds } from "./conditions.ts";
import type { CatalogStatus, Revision } from "../../api/status.ts";
import { changesKey, copyKey, isAtHand, type Observed } from "./observed.ts";
import { bare, type Hold, holdOf, nextServed, type PublishFacts, publish, trimHistory } from "./publish.ts";

const NOT_ASSESSED = { affected: 0, harmed: 0, incomplete: { message: "a revision is being restored" } };

export interface Served {
  status: CatalogStatus;
  /** Whether this replica has a copy of `status.revision`. */
  serving: boolean;
  /** The revisions to restore, the most needed first. */
  missing: Revision[];
  /** Whether nothing waits for them, as for a lost revision that may be replaced. */
  inBackground: boolean;
}

/** Applies the rules of publish.ts to what the volumes really hold. A new revision first needs a second copy. */
export function decideServed(given: CatalogStatus, observed: Observed): Served | { replicate: Revision } {
  const { catalog, request, changes, impacts, replication, now } = observed;
  const { spec } = catalog;
  const has = (revision: Revision): boolean => isAtHand(revision, observed);
  // Under a pin nothing can take a lost revision's place, so it is waited for again.
  const isWanted = given.revision && (has(given.revision) || spec.publish.pinnedDigest);
  const before = isWanted ? { ...given, lost: undefined } : given;
  const factsOf = ({ revision, proposed }: CatalogStatus): PublishFacts => ({
    spec,
    request: request.hash,
    changes: changes.get(changesKey(revision, proposed)),
    impact: impacts && (impacts.get(changesKey(revision, proposed)) ?? NOT_ASSESSED),
  });

  const next = nextServed(before, factsOf(before));
  let setback: Hold | undefined;
  if (next && !has(next)) {
    setback = { reason: "Restoring", message: `no copy of revision ${next.digest} is left; unpacking it again` };
  } else if (next && next === before.proposed) {
    // A rollback does not wait for a second copy: the way back must stay open while a replica is ill.
    if (!replication || copyKey(replication) !== copyKey(next)) return { replicate: next };
    setback = replication.failure && { reason: "ReplicationFailed", message: replication.failure.message };
  }
  const after =
    next && !setback ? publish(before, next, changes.get(changesKey(before.revision, next))?.summary, now) : before;

  const { proposed, revision } = after;
  const hold = proposed && (holdOf(proposed, after, factsOf(after)) ?? setback);
  const heldAt = catalog.status.proposed?.heldAt ?? wholeSeconds(now);
  const impact = impacts?.get(changesKey(revision, proposed));
  const status = {
    ...after,
    proposed: proposed &&
      hold && { ...bare(proposed), ...hold, heldAt, impact, changes: factsOf(after).changes?.summary },
    history: trimHistory(after.history, spec),
  };
  return { status, serving: revision !== undefined && has(revision), ...missingOf(status, next, observed) };
}

function missingOf(
  { revision, proposed, lost }: CatalogStatus,
  next: Revision | undefined,
  observed: Observed,
): Pick<Served, "missing" | "inBackground"> {
  const lacking = (...revisions: (Revision | undefined)[]): Revision[] =>
    revisions.filter((it) => it !== undefined).filter((it) => !isAtHand(it, observed));
  const needed = [lacking(next, lost ? undefined : revision), lacking(proposed)].find(({ length }) => length > 0);
  return { missing: needed ?? lacking(revision), inBackground: !needed };
}
