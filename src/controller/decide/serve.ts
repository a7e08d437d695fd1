import { policyOf } from "../../api/spec.ts";
import type { CatalogStatus, ImpactSummary, Offering, Revision, WaitingRevision } from "../../api/status.ts";
import { wholeSeconds } from "../../api/status.ts";
import { approvalStatus, usedApprovals } from "../../guard/approval.ts";
import { harmHoldOf, type Judgement, lastHeld } from "../../guard/harm-hold.ts";
import { offeringByPolicy, offeringByRule } from "../../guard/offering.ts";
import { delayOf, type Hold, holdByRule, holdOf, type PolicyFacts } from "../../guard/policy.ts";
import { publicationOf } from "../../guard/publication.ts";
import { summaryOf } from "../../guard/summary.ts";
import { ripeAt } from "../../guard/timing.ts";
import { unknownVerdict } from "../../plan/verdict.ts";
import { changesKey, copyKey, copyOf, isAtHand, type Observed } from "./observed.ts";
import { contenderOf, trimOvertaken } from "./overtaken.ts";
import { bare, pinnedToServe, publish, trimHistory } from "./publish.ts";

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
  const { catalog, transferred, assessed, now } = observed;
  const { spec } = catalog;
  const has = (revision: Revision): boolean => isAtHand(revision, observed);
  // Under a pin nothing can take a lost revision's place, so it is waited for again.
  const isWanted = given.revision && (has(given.revision) || spec.publish.pinnedDigest);
  const before = isWanted ? { ...given, lost: undefined } : given;

  const candidates = [before.proposed, contenderOf(before, catalog, now)].filter((it) => it !== undefined);
  const cleared = candidates.find((it) => !holdOf(it, before, factsOf(before, it, observed)));
  const next = cleared ?? pinnedToServe(before, spec);
  let setback: Setback | undefined;
  if (next && !has(next)) {
    const message = `no copy of revision ${next.digest} is left; unpacking it again`;
    setback = { digest: next.digest, hold: { reason: "Restoring", message } };
  } else if (cleared) {
    // A rollback does not wait for a second copy: the way back must stay open while a replica is ill.
    const { failure } = transferred.replications.get(copyKey(cleared)) ?? { failure: "notTried" as const };
    if (failure === "notTried") return { replicate: cleared };
    setback = failure && { digest: cleared.digest, hold: { reason: "ReplicationFailed", message: failure.message } };
  }
  const after = next && !setback ? published(before, next, observed) : before;

  const { revision } = after;
  const isNew = revision?.digest !== before.revision?.digest;
  const byRule = offeringByRule(catalog, revision?.digest, assessed.standing, isNew);
  const offering = byRule === "askPolicy" ? revision && judgedOffering(revision, observed) : byRule;
  const contender = contenderOf(after, catalog, now);
  const held = (it: WaitingRevision): WaitingRevision => asHeld(it, after, { setback, isNew }, observed);
  const overtaken = trimOvertaken(after.overtaken, spec, now).map((it) =>
    withMissing(it === contender ? held(it) : asOvertaken(it, isNew, observed), observed),
  );
  const status = {
    ...after,
    offering,
    proposed: after.proposed && held(after.proposed),
    overtaken: overtaken.length > 0 ? overtaken : undefined,
    history: trimHistory(after, spec)?.map((earlier) => withMissing(earlier, observed)),
  };

  const needed = [status.proposed, contender, byRule === "askPolicy" ? revision : undefined];
  const toAssess =
    isNew || assessed.always?.kind === "notOffered" ? [] : needed.filter((it) => it !== undefined).filter(has);
  const isJudged =
    isNew && next && policyOf(spec).policy !== "Automatic" && holdByRule(next, before, catalog) === "askPolicy";
  return {
    status: { ...status, approval: approvalStatus(status, spec, usedApprovals(catalog)) },
    serving: revision !== undefined && has(revision),
    ...missingOf(status, next, contender, observed),
    toAssess,
    isAssessing: toAssess.some((to) => !assessed.verdicts.has(changesKey(revision, to))),
    isByVerdict: Boolean(isJudged) || byRule === "askPolicy",
  };
}

/** Why a revision that may go out does not. */
interface Setback {
  digest: string;
  hold: Hold;
}

function published(
  status: CatalogStatus,
  next: Revision & { impact?: ImpactSummary },
  observed: Observed,
): CatalogStatus {
  const { catalog, changes, checksNames, now } = observed;
  const judgement = judgementOf(status.revision, next, observed);
  const impact = (judgement === BEING_WORKED_OUT && next.impact) || summaryOf(judgement);
  const publication = publicationOf(catalog, next.digest, impact, checksNames);
  return publish(status, next, { changes: changes.get(changesKey(status.revision, next))?.summary, publication }, now);
}

function judgementOf(from: Revision | undefined, to: Revision, observed: Observed): Judgement {
  const { always, verdicts } = observed.assessed;
  return always ?? verdicts.get(changesKey(from, to)) ?? (isAtHand(to, observed) ? BEING_WORKED_OUT : BEING_RESTORED);
}

function factsOf({ revision }: CatalogStatus, to: Revision, observed: Observed): PolicyFacts {
  const { catalog, request, changes, now } = observed;
  const removals = changes.get(changesKey(revision, to))?.removals;
  return { catalog, request: request.hash, removals, judgement: judgementOf(revision, to, observed), now };
}

function judgedOffering(served: Revision, observed: Observed): Offering {
  const { standing } = observed.assessed;
  return offeringByPolicy(observed.catalog, served.digest, standing, judgementOf(served, served, observed));
}

/** `isNew` says that another has just been published, from which its impact has yet to be worked out. */
function asHeld(
  waiting: WaitingRevision,
  status: CatalogStatus,
  { setback, isNew }: { setback?: Setback; isNew: boolean },
  observed: Observed,
): WaitingRevision {
  const { catalog, changes, now } = observed;
  const { digest, storedAt = new Date(now).toISOString() } = waiting;
  const facts = factsOf(status, waiting, observed);
  const { judgement } = facts;
  const delay = isNew && holdByRule(waiting, status, catalog) === "askPolicy" && delayOf(waiting, status, facts);
  const hold = delay || (holdOf(waiting, status, facts) ?? (setback?.digest === digest ? setback.hold : undefined));
  return {
    ...bare(waiting),
    storedAt,
    ...(hold ?? { reason: waiting.reason, message: waiting.message }),
    heldAt: catalog.status.proposed?.heldAt ?? wholeSeconds(now),
    impact: summaryOf(judgement),
    harm: harmHoldOf(catalog, lastHeld(catalog.status), digest, judgement),
    changes: changes.get(changesKey(status.revision, waiting))?.summary,
  };
}

/** Its impact is the last that was worked out, for as long as the same revision is served. */
function asOvertaken(waiting: WaitingRevision, isNew: boolean, { catalog, now }: Observed): WaitingRevision {
  const { impact, changes, missing } = waiting;
  const ripe = ripeAt(waiting, catalog.spec.publish, now);
  const until = ripe > now ? wholeSeconds(ripe) : undefined;
  const message = until
    ? `a newer revision has come, but this one is old enough first, at ${until}`
    : "a newer revision has come, but this one may still be approved";
  const known = isNew ? { changes: undefined } : { impact, changes };
  return { ...bare(waiting), ...known, reason: until ? "Soaking" : "Overtaken", message, until, missing };
}

function withMissing<T extends Revision & { missing?: boolean }>(kept: T, observed: Observed): T {
  const copy = copyOf(kept, observed);
  return copy === "unknown" ? kept : { ...kept, missing: copy === "absent" || undefined };
}

function missingOf(
  { revision, proposed, lost, history = [], overtaken = [] }: CatalogStatus,
  next: Revision | undefined,
  contender: Revision | undefined,
  observed: Observed,
): Pick<Served, "missing" | "inBackground"> {
  const lacking = (...revisions: (Revision | undefined)[]): Revision[] =>
    revisions.filter((it) => it !== undefined).filter((it) => !isAtHand(it, observed));
  const needed = [lacking(next, lost ? undefined : revision), lacking(proposed, contender)].find(
    ({ length }) => length > 0,
  );
  const others = [...overtaken, ...history].filter(({ missing }) => missing);
  return { missing: needed ?? lacking(revision, ...others), inBackground: !needed };
}
