import { type CatalogStatus, wholeSeconds } from "../../api/status.ts";
import type { Observed } from "./observed.ts";

/** Notes how the served revision's rollout stands. Once it has succeeded it stays as it is. */
export function withRollout(status: CatalogStatus, observed: Observed): CatalogStatus {
  const { revision } = status;
  if (!revision || !isFollowed(observed)) return { ...status, rollout: undefined };
  const { rollout, mirror, now } = observed;
  if (hasRolledOut(status) || rollout?.digest !== revision.digest) return status;
  const hasReachedOlm = !mirror || (mirror.holds && mirror.digest === revision.digest);
  if (!hasReachedOlm || rollout.progressing + rollout.stuck > 0) return { ...status, rollout };
  const rolledOutAt = wholeSeconds(now);
  return { ...status, rollout: { ...rollout, rolledOutAt }, revision: { ...revision, verified: true } };
}

/** The digest whose rollout is under way. */
export function toFollow(status: CatalogStatus, observed: Observed): string | undefined {
  return isFollowed(observed) && !hasRolledOut(status) ? status.revision?.digest : undefined;
}

export function isFollowed({ assessed }: Pick<Observed, "assessed">): boolean {
  return assessed.always?.kind !== "notOffered";
}

function hasRolledOut({ rollout, revision }: CatalogStatus): boolean {
  return rollout?.digest === revision?.digest && rollout?.rolledOutAt !== undefined;
}
