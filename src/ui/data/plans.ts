// What OLM will do, as the program that serves the page works it out.
import type { CatalogListing } from "../../client/index.ts";
import type { Move } from "../../guard/move.ts";
import type { Impact } from "../../plan/impact.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { installationOf, useLive } from "./live.ts";
import { ask, type Result, useLoad } from "./load.ts";
import { type Query, withQuery } from "./paths.ts";

/** It may have to pull bundles, or read a whole catalog from catalogd. */
const SLOW = { timeoutMs: 600_000 };
const PENDING_MS = 500;

export type KnownImpact = Impact | "notOffered" | "hidden";

export function useImpact(listing: CatalogListing, move: Move): Result<KnownImpact> {
  const live = useLive();
  const installation = installationOf(live);
  const { name, status, inspectBundles, olm, catalogSource } = listing;
  const { revision, proposed, offering } = status;
  async function load(): Promise<KnownImpact> {
    // Under `serve`, which alone has anonymous readers, only its spec leads a Catalog to OLM.
    if (!live.installation) return (olm ?? catalogSource) ? "hidden" : "notOffered";
    for (;;) {
      const impact = await ask<(Impact & { isPending?: true }) | null>(
        withQuery("impact", { catalog: name, ...move }),
        SLOW,
      );
      if (!impact?.isPending) return impact ? (installation ? impact : "hidden") : "notOffered";
      await new Promise((resolve) => setTimeout(resolve, PENDING_MS));
    }
  }
  const verdicts = [proposed?.impact, proposed?.harm, offering?.impact, offering?.harm];
  const known = installation?.fingerprint ?? live.installation;
  return useLoad(["impact", known, name, revision?.digest, inspectBundles, verdicts, move], load);
}

/** The plans of all that may get one package from a Catalog, if that revision were served. */
export function usePlans(catalog: string, to: string, name: string): Result<ExtensionPlan[]> {
  return usePlansAt("plans", { catalog, to, package: name });
}

/** What OLM would do with the ClusterExtension that the page offers. */
export function useTrial(wish: Record<"catalog" | "package" | "channel", string> & Query): Result<ExtensionPlan[]> {
  return usePlansAt("trial", wish);
}

function usePlansAt(route: string, query: Query): Result<ExtensionPlan[]> {
  const fingerprint = installationOf(useLive())?.fingerprint;
  const path = withQuery(route, query);
  return useLoad([path, fingerprint], async () => (fingerprint ? ask<ExtensionPlan[]>(path, SLOW) : []));
}
