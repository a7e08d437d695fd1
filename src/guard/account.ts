import type { Catalog } from "../api/catalog.ts";
import { type CatalogListing, listingOf } from "../api/content.ts";
import type { OlmCatalog } from "./catalog.ts";

/** A catalog that OLM is offered, and where its content is. */
export interface Offer extends Pick<OlmCatalog, "name" | "labels" | "priority" | "unavailable"> {
  /** The Catalog that decides its content. Absent for a ClusterCatalog that is catalogd's alone. */
  listing?: CatalogListing;
  content: Place | { unreadable: string };
}

/** A revision of one of our Catalogs, or what catalogd serves. */
export type Place = { listing: CatalogListing; revision: string } | CatalogdPlace;

/** A ClusterCatalog's `status.urls.base`, and the image whose content is there. */
export interface CatalogdPlace {
  base: string;
  ref: string | undefined;
}

/** What a plan reads of OLM's resource. */
export interface ClusterCatalogObject {
  metadata: Pick<Catalog["metadata"], "name" | "uid" | "labels" | "ownerReferences">;
  spec: { priority?: number; availabilityMode?: string };
  status?: {
    conditions?: { type: string; status: string }[];
    urls?: { base: string };
    resolvedSource?: { image: { ref: string } };
  };
}

const NOT_SERVED = "it is not being served, and until it is OLM resolves no extension that selects it";

/** Every ClusterCatalog takes part. One that a Catalog feeds stands for that Catalog's served revision. */
export function offersOfCluster(
  catalogs: readonly Catalog[],
  clusterCatalogs: readonly ClusterCatalogObject[],
): Offer[] {
  return clusterCatalogs.map(({ metadata, spec, status }) => {
    const catalog = catalogs.find((each) => owns(each.metadata, metadata) || owns(metadata, each.metadata));
    const listing = catalog && listingOf(catalog);
    const revision = listing?.status.revision?.digest;
    const isServing = status?.conditions?.some(({ type, status: value }) => type === "Serving" && value === "True");
    const [base, ref] = [isServing && status?.urls?.base, status?.resolvedSource?.image.ref];
    return {
      name: metadata.name,
      labels: metadata.labels ?? {},
      priority: spec.priority ?? 0,
      unavailable: spec.availabilityMode === "Unavailable",
      listing,
      content: revision ? { listing, revision } : base ? { base, ref } : { unreadable: NOT_SERVED },
    };
  });
}

/** Where there are no ClusterCatalogs, as under `serve`, the Catalogs with `spec.olm` are OLM's. */
export function offersOfListings(listings: readonly CatalogListing[]): Offer[] {
  return listings.flatMap((listing) => withRevision([], listing, listing.status.revision?.digest));
}

/** Whether what this Catalog serves reaches OLM, or will once it serves something. */
export function reachesOlm(offers: readonly Offer[], { name, olm }: CatalogListing): boolean {
  const offer = offers.find((each) => each.name === name);
  return (offer ? offer.listing : olm) !== undefined;
}

/** The offers as if a Catalog served that revision. With none, they stay as they are. */
export function withRevision(offers: readonly Offer[], listing: CatalogListing, revision: string | undefined): Offer[] {
  if (!revision || !reachesOlm(offers, listing)) return [...offers];
  const { name, olm } = listing;
  const offer = offers.find((each) => each.name === name) ?? { name, labels: {}, priority: 0, ...olm };
  return [...offers.filter((each) => each !== offer), { ...offer, listing, content: { listing, revision } }];
}

function owns(owner: ClusterCatalogObject["metadata"], owned: ClusterCatalogObject["metadata"]): boolean {
  return owner.name === owned.name && (owned.ownerReferences ?? []).some(({ uid }) => uid === owner.uid);
}
