import { type CatalogStatus, conditionOf, ROLLED_OUT } from "../api/status.ts";
import { describePublication } from "../guard/publication.ts";
import type { CatalogEvent } from "../ports/catalogs.ts";
import { countOf } from "../runtime/wording.ts";

/** What is worth telling about a change of status. A failure that repeats is told once. */
export function eventsBetween(before: CatalogStatus, after: CatalogStatus): CatalogEvent[] {
  const { revision, proposed, attempt, restore } = after;
  const [unpacked, ready, serving] = ["Unpacked", "Ready", "Serving"].map((type) => conditionOf(after, type));
  const [wasUnpacked, wasReady, wasServing] = ["Unpacked", "Ready", "Serving"].map((type) => conditionOf(before, type));
  const events: CatalogEvent[] = [];
  const tell = (type: CatalogEvent["type"], reason: string, message: string): void => {
    events.push({ type, reason, message });
  };

  if (
    unpacked?.reason === "Unpacking" &&
    (wasUnpacked?.reason !== "Unpacking" || attempt?.job !== before.attempt?.job)
  ) {
    tell("Normal", "Unpacking", `${unpacked.message} in Job ${attempt?.job}`);
  }
  if (restore && !before.restore) tell("Warning", "Restoring", "no copy of a revision is left; unpacking it again");
  if (after.lost && !before.lost && serving) tell("Warning", "ContentLost", serving.message);
  if (revision && revision.digest !== before.revision?.digest) {
    const what = revision.changes ?? `${countOf(revision.packages, "package")}, ${countOf(revision.bundles, "bundle")}`;
    const how = revision.publication ? `, ${describePublication(revision.publication)}` : "";
    tell("Normal", "Published", `published revision ${revision.digest}${how}: ${what}`);
    if (revision.warnings) tell("Warning", "PackageFilter", revision.warnings);
  } else if (serving?.status === "True" && wasServing?.status === "False") {
    tell("Normal", "Restored", serving.message);
  }
  if (proposed && isNews(proposed, before.proposed) && proposed.message !== ready?.message) {
    tell(typeOf(proposed), proposed.reason, proposed.message);
  }
  if (after.offering?.message && isNews(after.offering, before.offering)) {
    tell(typeOf(after.offering), "AwaitingApproval", after.offering.message);
  }
  if (ready?.status === "False" && isNews(ready, wasReady)) {
    if (after.phase === "Failing") tell("Warning", ready.reason, ready.message);
    else if (ready.message === proposed?.message) tell(typeOf(proposed), ready.reason, ready.message);
  }
  const [rolledOut, wasRolledOut] = [after, before].map((status) => conditionOf(status, ROLLED_OUT));
  if (rolledOut && rolledOut.reason !== wasRolledOut?.reason) {
    if (rolledOut.reason === "Stuck") tell("Warning", "RolloutStuck", rolledOut.message);
    else if (rolledOut.status === "True" && after.rollout?.arrived) tell("Normal", "RolledOut", rolledOut.message);
  }
  const { state, message = "" } = after.approval ?? {};
  if (state === "NotFound" && after.revision && state !== before.approval?.state)
    tell("Warning", "ApprovalNotFound", message);
  return events;
}

function typeOf({ harm }: { harm?: object }): CatalogEvent["type"] {
  return harm ? "Warning" : "Normal";
}

/** Progress alone is none. */
function isNews(now: { message?: string }, before: { message?: string } | undefined): boolean {
  const [is, was] = [now, before].map((it) => it?.message?.replace(/\d+ of \d+ so far/, ""));
  return is !== was;
}
