import type { CatalogListing, PackageGraph } from "../../client/index.ts";
import { accountOfListings, reachesOlm } from "../../guard/account.ts";
import { impactOfMove, type Move } from "../../guard/move.ts";
import { planOfSurvey, type Survey, withRevision } from "../../guard/survey.ts";
import type { Impact } from "../../plan/impact.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { type Result, useAsync } from "./async.ts";
import { ask, client, type Live, useLive } from "./live.ts";

function surveyOf({ account, listings }: Live): Survey {
  return {
    ...(account?.kind === "known" ? account : accountOfListings(listings, [])),
    read(place, packages) {
      if ("revision" in place) return client.graphs(place.catalog, packages, { revision: place.revision });
      const query = new URLSearchParams([...packages].map((name) => ["package", name]));
      query.set("catalog", place.catalog);
      return ask<PackageGraph[]>(`catalogd?${query.toString()}`);
    },
  };
}

/** Null for a Catalog that OLM is not offered. */
export function useImpact(listing: CatalogListing, move: Move): Result<Impact | null> {
  const live = useLive();
  const survey = surveyOf(live);
  const { revision, proposed, offering } = listing.status;
  const load = async (): Promise<Impact | null> =>
    reachesOlm(live.account ?? survey, listing.name) ? impactOfMove(survey, listing, move) : null;
  return useAsync(load, [survey, listing.name, revision?.digest, proposed?.harm, offering?.harm, move]);
}

/** The plans of the extensions of one package, if that revision were served. */
export function usePlans(listing: CatalogListing, revision: string, name: string): ExtensionPlan[] {
  const whole = surveyOf(useLive());
  const extensions = whole.extensions.filter((extension) => extension.package === name);
  const survey = withRevision({ ...whole, extensions }, listing.name, revision);
  return useAsync(() => planOfSurvey(survey), [survey]).value?.extensions ?? [];
}
