import type { CatalogStatus, Revision } from "../../api/status.ts";
import { changesKey, copyKey, type Observed } from "./observed.ts";
import { bare, type Hold, holdOf, nextServed, type PublishFacts, publish, trimHistory } from "./publish.ts";

export interface Served {
  status: CatalogStatus;
  /** Whether this replica has a copy of `status.revision`. */
  serving: boolean;
  /** The needed revisions of which no copy is left, the most needed first. */
  missing: Revision[];
}

/** Applies the rules of publish.ts to what the volumes really hold. A new revision first needs a second copy. */
export function decideServed(before: CatalogStatus, observed: Observed): Served | { replicate: Revision } {
  const { catalog, request, copies, changes, replication, now } = observed;
  const { spec } = catalog;
  const has = (revision: Revision): boolean => copies.get(copyKey(revision)) ?? false;
  const factsOf = ({ revision, proposed }: CatalogStatus): PublishFacts => ({
    spec,
    request: request.hash,
    changes: changes.get(changesKey(revision, proposed)),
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
  const status = {
    ...after,
    proposed: proposed && hold && { ...bare(proposed), ...hold, changes: factsOf(after).changes?.summary },
    history: trimHistory(after.history, spec),
  };
  const missing = [next, revision].filter((needed) => needed !== undefined).filter((needed) => !has(needed));
  if (missing.length === 0 && proposed && !has(proposed)) missing.push(proposed);
  return { status, serving: revision !== undefined && has(revision), missing };
}
