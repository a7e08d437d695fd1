import { type Catalog, REFRESH_ANNOTATION } from "../../api/catalog.ts";
import { type CatalogStatus, conditionOf, isUnfinished } from "../../api/status.ts";
import { type Change, isOnItsWay, type Outcome } from "../../edit/changes.ts";

export function refresh({ metadata, spec }: Catalog, value: string): Change {
  if (spec.suspend) throw new Error(`catalog "${metadata.name}" is suspended; set spec.suspend to false first`);
  const before = metadata.annotations?.[REFRESH_ANNOTATION];
  const asked = (now: Catalog): string | undefined => now.metadata.annotations?.[REFRESH_ANNOTATION];
  return {
    patch: { metadata: { annotations: { [REFRESH_ANNOTATION]: value } } },
    // Someone else's later refresh does for this one too.
    stands: (now) => !now.spec.suspend && asked(now) !== undefined && asked(now) !== before,
    outcome: (now) => (now.status.lastHandledRefresh === asked(now) ? fetchOutcome(now.status) : "waiting"),
  };
}

function fetchOutcome(status: CatalogStatus): Outcome {
  const { attempt, resolution, proposed } = status;
  const unpacked = conditionOf(status, "Unpacked");
  if (unpacked?.reason === "UnpackFailed") {
    const isOfEarlierTry = !resolution?.failure && isUnfinished(attempt) && attempt.failure;
    return isOfEarlierTry ? "waiting" : { failure: unpacked.message };
  }
  if (unpacked?.status !== "True" || isOnItsWay(status)) return "waiting";
  return proposed?.reason === "InvalidCatalog" ? { failure: proposed.message } : "done";
}
