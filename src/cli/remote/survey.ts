import type { CatalogListing } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import type { Extension } from "../../plan/extension.ts";
import { offersOfCluster, offersOfListings, reachesOlm } from "../../plan/offers.ts";
import { impactOfMove, type Survey } from "../../plan/survey.ts";
import type { Assessment } from "../impact.ts";
import { tell } from "../output.ts";
import { UsageError } from "../usage-error.ts";
import type { Reader } from "./reader.ts";

/** The cluster's extensions. Undefined where they are not a resource. */
export async function installedAt({ cluster }: Reader): Promise<Extension[] | undefined> {
  if (cluster) return cluster.extensions();
  throw new UsageError("a server tells nobody what is installed; pass -f with the ClusterExtensions");
}

export async function surveyOf(reader: Reader, extensions: readonly Extension[]): Promise<Survey> {
  const { cluster } = reader;
  const clusterCatalogs = await cluster?.clusterCatalogs();
  return {
    extensions,
    offers: clusterCatalogs
      ? offersOfCluster((await cluster?.catalogs()) ?? [], clusterCatalogs)
      : offersOfListings(await reader.list()),
    async read(place, packages) {
      if ("base" in place) return (await cluster?.graphsAt(place.base, packages)) ?? [];
      const { listing, revision } = place;
      return reader.read(listing, (client) => client.graphs(listing.name, packages, { revision }));
    },
  };
}

/**
 * The impact of a Catalog's move on the given extensions, or else on the cluster's. Undefined where there is none to
 * tell: the Catalog does not reach OLM, or what is installed cannot be learnt, which is then said.
 */
export async function assess(
  reader: Reader,
  listing: CatalogListing,
  move: { from: string | undefined; to: string },
  given?: Extension[],
): Promise<Assessment | undefined> {
  const { name, olm } = listing;
  if (!given && !reader.cluster) {
    if (olm) tell("Pass -f with the ClusterExtensions to see the impact on them.");
    return undefined;
  }
  let survey: Survey;
  try {
    const extensions = given ?? (await installedAt(reader));
    if (!extensions) return undefined;
    survey = await surveyOf(reader, extensions);
  } catch (error) {
    tell(`warning: the impact on installed extensions is not shown: ${messageOf(error)}`);
    return undefined;
  }
  if (reachesOlm(survey.offers, listing)) {
    return { ...(await impactOfMove(survey, listing, move)), total: survey.extensions.length };
  }
  tell(`Catalog "${name}" is not offered to OLM, so it has no impact on extensions.`);
  return { extensions: [], unreadable: [], total: 0 };
}
