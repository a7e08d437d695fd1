import { type CatalogStatus, conditionOf } from "../api/status.ts";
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
    tell("Normal", "Published", `published revision ${revision.digest}: ${what}`);
    if (revision.warnings) tell("Warning", "PackageFilter", revision.warnings);
  } else if (serving?.status === "True" && wasServing?.status === "False") {
    tell("Normal", "Restored", serving.message);
  }
  if (proposed && proposed.message !== before.proposed?.message && proposed.message !== ready?.message) {
    tell("Normal", proposed.reason, proposed.message);
  }
  if (after.offering?.message && after.offering.message !== before.offering?.message) {
    tell("Normal", "AwaitingApproval", after.offering.message);
  }
  if (ready?.status === "False" && ready.message !== wasReady?.message) {
    if (after.phase === "Failing") tell("Warning", ready.reason, ready.message);
    else if (ready.message === proposed?.message) tell("Normal", ready.reason, ready.message);
  }
  return events;
}
