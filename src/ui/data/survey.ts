import type { CatalogListing, PackageGraph } from "../../client/index.ts";
import { accountOfListings, reachesOlm } from "../../guard/account.ts";
import type { Move } from "../../guard/move.ts";
import { planOfSurvey, type Survey, withRevision } from "../../guard/survey.ts";
import { type Impact, NO_IMPACT } from "../../plan/impact.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { type Result, useAsync } from "./async.ts";
import { ask, client, type Live, useLive } from "./live.ts";

function surveyOf({ account, listings }: Live): Survey {
  return {
    ...(account?.kind === "known" ? account : accountOfListings(listings, [])),
    read(place, packages = new Set()) {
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
  const { name, status, inspectBundles } = listing;
  const { revision, proposed, offering } = status;
  async function load(): Promise<Impact | null> {
    if (live.account?.kind !== "known") return reachesOlm(live.account ?? surveyOf(live), name) ? NO_IMPACT : null;
    const query = new URLSearchParams({ catalog: name, from: move.from ?? "", to: move.to });
    for (;;) {
      const impact = await ask<(Impact & { isPending?: true }) | null>(`impact?${query.toString()}`);
      if (!impact?.isPending) return impact;
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
  }
  const verdicts = [proposed?.impact, proposed?.harm, offering?.impact, offering?.harm];
  return useAsync(load, [live.account, name, revision?.digest, inspectBundles, verdicts, move]);
}

/** The plans of the extensions of one package, if that revision were served. */
export function usePlans(listing: CatalogListing, revision: string, name: string): ExtensionPlan[] {
  const whole = surveyOf(useLive());
  const extensions = whole.extensions.filter((extension) => extension.package === name);
  const survey = withRevision({ ...whole, extensions }, listing.name, revision);
  return useAsync(() => planOfSurvey(survey), [survey]).value?.extensions ?? [];
}
