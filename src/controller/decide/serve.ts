import { policyOf } from "../../api/spec.ts";
import type { CatalogStatus, EarlierRevision, Offering, Revision } from "../../api/status.ts";
import { wholeSeconds } from "../../api/status.ts";
import { approvalStatus, usedApprovals } from "../../guard/approval.ts";
import { harmHoldOf, type Judgement, lastHeld } from "../../guard/harm-hold.ts";
import { offeringByPolicy, offeringByRule } from "../../guard/offering.ts";
import { type Hold, holdByRule, holdOf, type PolicyFacts } from "../../guard/policy.ts";
import { summaryOf } from "../../guard/summary.ts";
import { unknownVerdict } from "../../plan/verdict.ts";
import { changesKey, copyKey, copyOf, isAtHand, type Observed } from "./observed.ts";
import { bare, nextServed, publish, trimHistory } from "./publish.ts";

const BEING_WORKED_OUT = unknownVerdict("it is being worked out");
const BEING_RESTORED = unknownVerdict("a revision is being restored");

export interface Served {
  status: CatalogStatus;
  /** Whether this replica has a copy of `status.revision`. */
  serving: boolean;
  /** The revisions to restore, the most needed first. */
  missing: Revision[];
  /** Whether nothing waits for them, as for an earlier revision, or a lost one that may be replaced. */
  inBackground: boolean;
  /** The revisions whose impact is needed. */
  toAssess: Revision[];
  /** Whether one of those impacts is not there yet. */
  isAssessing: boolean;
  /** Whether a verdict has let something out to OLM. */
  isByVerdict: boolean;
}

/** Applies the policy to what the volumes really hold. A new revision first needs a second copy. */
export function decideServed(given: CatalogStatus, observed: Observed): Served | { replicate: Revision } {
  const { catalog, changes, transferred, assessed, now } = observed;
  const { spec } = catalog;
  const has = (revision: Revision): boolean => isAtHand(revision, observed);
  // Under a pin nothing can take a lost revision's place, so it is waited for again.
  const isWanted = given.revision && (has(given.revision) || spec.publish.pinnedDigest);
  const before = isWanted ? { ...given, lost: undefined } : given;

  const next = nextServed(before, factsOf(before, observed));
  let setback: Hold | undefined;
  if (next && !has(next)) {
    setback = { reason: "Restoring", message: `no copy of revision ${next.digest} is left; unpacking it again` };
  } else if (next && next === before.proposed) {
    // A rollback does not wait for a second copy: the way back must stay open while a replica is ill.
    const replication = transferred.replications.get(copyKey(next));
    if (!replication) return { replicate: next };
    setback = replication.failure && { reason: "ReplicationFailed", message: replication.failure.message };
  }
  const after =
    next && !setback ? publish(before, next, changes.get(changesKey(before.revision, next))?.summary, now) : before;

  const { revision } = after;
  const isNew = revision?.digest !== before.revision?.digest;
  const byRule = offeringByRule(catalog, revision?.digest, assessed.standing, isNew);
  const offering = byRule === "askPolicy" ? revision && judgedOffering(revision, observed) : byRule;
  const proposed = proposalOf(after, setback, observed);
  const history = trimHistory(after.history, spec)?.map((earlier) => withMissing(earlier, observed));
  const status = { ...after, proposed, offering, history };

  const needed = [proposed, byRule === "askPolicy" ? revision : undefined].filter((it) => it !== undefined);
  const toAssess = isNew || assessed.always?.kind === "notOffered" ? [] : needed.filter(has);
  const isJudged =
    isNew && next && policyOf(spec).policy !== "Automatic" && holdByRule(next, before, catalog) === "askPolicy";
  return {
    status: { ...status, approval: approvalStatus(status, spec, usedApprovals(catalog)) },
    serving: revision !== undefined && has(revision),
    ...missingOf(status, next, observed),
    toAssess,
    isAssessing: toAssess.some((to) => !assessed.verdicts.has(changesKey(revision, to))),
    isByVerdict: Boolean(isJudged) || byRule === "askPolicy",
  };
}

function judgementOf(from: Revision | undefined, to: Revision | undefined, observed: Observed): Judgement {
  const { always, verdicts } = observed.assessed;
  return (
    always ?? verdicts.get(changesKey(from, to)) ?? (to && isAtHand(to, observed) ? BEING_WORKED_OUT : BEING_RESTORED)
  );
}

function factsOf({ revision, proposed }: CatalogStatus, observed: Observed): PolicyFacts {
  const { catalog, request, changes } = observed;
  const removals = changes.get(changesKey(revision, proposed))?.removals;
  return { catalog, request: request.hash, removals, judgement: judgementOf(revision, proposed, observed) };
}

function judgedOffering(served: Revision, observed: Observed): Offering {
  const { standing } = observed.assessed;
  const replaces = standing.kind === "waiting" ? standing.replaces : undefined;
  return offeringByPolicy(observed.catalog, served.digest, replaces, judgementOf(served, served, observed));
}

function proposalOf(status: CatalogStatus, setback: Hold | undefined, observed: Observed): CatalogStatus["proposed"] {
  const { catalog, changes, now } = observed;
  const { proposed, revision } = status;
  const facts = factsOf(status, observed);
  const hold = proposed && (holdOf(proposed, status, facts) ?? setback);
  if (!proposed || !hold) return undefined;
  const { judgement } = facts;
  return {
    ...bare(proposed),
    ...hold,
    heldAt: catalog.status.proposed?.heldAt ?? wholeSeconds(now),
    impact: summaryOf(judgement),
    harm: harmHoldOf(catalog, lastHeld(catalog.status), proposed.digest, judgement),
    changes: changes.get(changesKey(revision, proposed))?.summary,
  };
}

function withMissing(earlier: EarlierRevision, observed: Observed): EarlierRevision {
  const copy = copyOf(earlier, observed);
  return copy === "unknown" ? earlier : { ...earlier, missing: copy === "absent" || undefined };
}

function missingOf(
  { revision, proposed, lost, history = [] }: CatalogStatus,
  next: Revision | undefined,
  observed: Observed,
): Pick<Served, "missing" | "inBackground"> {
  const lacking = (...revisions: (Revision | undefined)[]): Revision[] =>
    revisions.filter((it) => it !== undefined).filter((it) => !isAtHand(it, observed));
  const needed = [lacking(next, lost ? undefined : revision), lacking(proposed)].find(({ length }) => length > 0);
  return { missing: needed ?? lacking(revision, ...history.filter(({ missing }) => missing)), inBackground: !needed };
}
