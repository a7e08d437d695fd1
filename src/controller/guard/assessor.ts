import type { Catalog } from "../api/catalog.ts";
import { listingOf } from "../api/content.ts";
import { messageOf } from "../api/failure.ts";
import { type ImpactSummary, MAX_IMPACT_NAMES } from "../api/status.ts";
import { type Impact, isHarmed } from "../plan/impact.ts";
import { type Offer, reachesOlm } from "../plan/offers.ts";
import { impactOfMove, type Survey } from "../plan/survey.ts";
import { hashOf } from "../runtime/hash.ts";
import { idOf } from "../store/revision-id.ts";
import { changesKey, type Observed, type RevisionName } from "./decide/observed.ts";
import type { Reconciler } from "./reconciler.ts";

/** What each candidate would do to the installed extensions, if it followed the served revision. */
export async function assess(
  catalog: Catalog,
  candidates: RevisionName[],
  reconciler: Reconciler,
): Promise<Observed["impacts"]> {
  const { revision: served } = catalog.status;
  const listing = listingOf(catalog);
  const pairs = new Map(candidates.map((to) => [changesKey(served, to), to.digest]));
  let current: Pick<Survey, "extensions" | "offers"> | undefined;
  try {
    current = reconciler.installation?.current();
  } catch (error) {
    const unknown = { affected: 0, harmed: 0, incomplete: { message: messageOf(error) } };
    return listing.olm && new Map([...pairs.keys()].map((pair) => [pair, unknown]));
  }
  if (!current || !reachesOlm(current.offers, listing)) return undefined;

  const survey = { ...current, read: readerOf(catalog, candidates, reconciler) };
  const impacts = new Map<string, ImpactSummary>();
  for (const [pair, to] of pairs) {
    const key = hashOf([pair, listing.name, listing.olm, survey.extensions, survey.offers.map(gistOf)]);
    const summary =
      reconciler.impacts.get(key) ?? summarise(await impactOfMove(survey, listing, { from: served?.digest, to }));
    if (!summary.incomplete) reconciler.impacts.set(key, summary);
    impacts.set(pair, summary);
  }
  return impacts;
}

function readerOf(
  own: Catalog,
  candidates: RevisionName[],
  { catalogs, revisions, installation }: Reconciler,
): Survey["read"] {
  return async (place, packages) => {
    if ("base" in place) return (await installation?.readCatalogd?.(place, packages)) ?? [];
    const isOwn = place.listing.name === own.metadata.name;
    const catalog = isOwn ? own : catalogs.get(place.listing.name);
    const known = [place.listing.status.revision, ...(isOwn ? [own.status.revision, ...candidates] : [])];
    const revision = known.find((each) => each?.digest === place.revision);
    if (!catalog || !revision) throw new Error("it is being deleted");
    return revisions.graphs(idOf(catalog, revision), packages);
  };
}

function gistOf({ name, labels, priority, unavailable, content }: Offer): unknown {
  return [name, labels, priority, unavailable, "revision" in content ? content.revision : content];
}

function summarise({ extensions, unreadable }: Impact): ImpactSummary {
  const harmed = extensions.filter(isHarmed);
  const names = [...new Set([...harmed, ...extensions].map(({ name }) => name))].slice(0, MAX_IMPACT_NAMES);
  const message = unreadable.map(({ catalog, reason }) => `cannot read catalog "${catalog}": ${reason}`).join("; ");
  return {
    affected: extensions.length,
    harmed: harmed.length,
    ...(names.length > 0 && { names }),
    ...(message && { incomplete: { message } }),
  };
}
