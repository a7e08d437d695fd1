import type { CatalogListing, PackageGraph } from "../../client/index.ts";
import type { Impact } from "../../plan/impact.ts";
import { offersOfCluster, offersOfListings, reachesOlm, withRevision } from "../../plan/offers.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { impactOfMove, planOfSurvey, type Survey } from "../../plan/survey.ts";
import { type Result, useAsync } from "./async.ts";
import { ask, client, type Live, useLive } from "./live.ts";

function surveyOf({ catalogs = [], clusterCatalogs, extensions = [], listings }: Live): Survey {
  const offers = clusterCatalogs ? offersOfCluster(catalogs, clusterCatalogs) : offersOfListings(listings);
  return {
    extensions,
    offers,
    read(place, packages) {
      if ("listing" in place) return client.graphs(place.listing.name, packages, { revision: place.revision });
      const query = new URLSearchParams([...packages].map((name) => ["package", name]));
      query.set("catalog", offers.find(({ content }) => content === place)?.name ?? "");
      return ask<PackageGraph[]>(`catalogd?${query.toString()}`);
    },
  };
}

function keyOf({ extensions, offers }: Survey): unknown {
  return [
    extensions,
    offers.map(({ name, labels, priority, unavailable, content }) => [
      name,
      labels,
      priority,
      unavailable,
      "listing" in content ? content.revision : content,
    ]),
  ];
}

/** Null for a Catalog that OLM is not offered. */
export function useImpact(
  listing: CatalogListing,
  move: { from: string | undefined; to: string },
): Result<Impact | null> {
  const survey = surveyOf(useLive());
  const load = async (): Promise<Impact | null> =>
    reachesOlm(survey.offers, listing) ? impactOfMove(survey, listing, move) : null;
  return useAsync(load, [keyOf(survey), listing.name, listing.olm, move]);
}

/** The plans of the extensions of one package, if that revision were served. */
export function usePlans(listing: CatalogListing, revision: string, name: string): ExtensionPlan[] {
  const whole = surveyOf(useLive());
  const extensions = whole.extensions.filter((extension) => extension.package === name);
  const survey = { ...whole, extensions, offers: withRevision(whole.offers, listing, revision) };
  return useAsync(() => planOfSurvey(survey), [keyOf(survey)]).value?.extensions ?? [];
}
