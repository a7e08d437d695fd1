import { type Catalog, GROUP } from "../api/catalog.ts";
import { type CatalogListing, listingOf } from "../api/content.ts";
import { isForOlm, policyOf } from "../api/spec.ts";
import { conditionOf, keptRevisions } from "../api/status.ts";
import type { OlmCatalog } from "../plan/catalog.ts";

/** A catalog that OLM is offered, and where its content is. */
export interface Offer extends Pick<OlmCatalog, "name" | "labels" | "priority" | "unavailable"> {
  content: Place | { unreadable: string };
  /** Whether that content is still on its way to OLM. */
  isBehind?: boolean;
}

/** A Catalog whose revisions go to OLM, or are meant to, and the labels and priority that they go with. */
export interface Feed extends Pick<OlmCatalog, "name" | "labels" | "priority"> {
  /** Whether the offer of its name is its served revision. If not, OLM has none of that name, or catalogd's own. */
  isOffered: boolean;
  /** Whether OLM's catalog of its name is this Catalog's already, so that none has to be made or taken over. */
  isOwned: boolean;
  /** Until then, the image that a ClusterCatalog of its name serves. */
  replaces?: string;
  /** The revision that it would offer first. */
  first?: string;
}

/** A revision of one of our Catalogs, what catalogd serves, or what another's CatalogSource does. */
export type Place = { catalog: string; revision: string } | CatalogdPlace | SourcePlace;

/** `catalog` is `NAMESPACE/NAME`, and `origin` its image or address. */
export interface SourcePlace {
  catalog: string;
  origin: string | undefined;
  connectedAt: string;
}

/** A ClusterCatalog's `status.urls.base`, and the image whose content is there. */
export interface CatalogdPlace {
  catalog: string;
  base: string;
  ref: string | undefined;
}

/** What the guard reads of OLM's resource. */
export interface ClusterCatalogObject {
  metadata: Pick<Catalog["metadata"], "name" | "uid" | "labels" | "annotations" | "ownerReferences">;
  spec: { priority?: number; availabilityMode?: string };
  status?: {
    conditions?: { type: string; status: string }[];
    urls?: { base: string };
    resolvedSource?: { image: { ref: string } };
  };
}

interface Offers {
  offers: Offer[];
  feeds: Feed[];
}

/** On a mirror, the keys of the labels that it has from its Catalog. */
export const LABELS_ANNOTATION = `${GROUP}/copied-labels`;

/** The reasons of `OfferedToOLM` for which no mirror is about to be made. */
export const OBSTACLES = new Set(["NameClash", "SettingsDiffer", "ReadsProtected", "TakeoverPending", "Refused"]);

const NOT_SERVED = "it is not being served, and until it is OLM resolves no extension that selects it";

/** Every ClusterCatalog takes part. One that a Catalog feeds stands for that Catalog's served revision. */
export function offersOfCluster(
  catalogs: readonly Catalog[],
  clusterCatalogs: readonly ClusterCatalogObject[],
): Offers {
  const ours = new Map(
    catalogs.filter(({ metadata }) => !metadata.deletionTimestamp).map((it) => [it.metadata.name, it]),
  );
  const olms = new Map(clusterCatalogs.map((it) => [it.metadata.name, it]));
  const pairs = [...new Set([...olms.keys(), ...ours.keys()])]
    .sort()
    .map((name) => pairOf(ours.get(name), olms.get(name)));
  return { offers: pairs.flatMap(({ offer }) => offer ?? []), feeds: pairs.flatMap(({ feed }) => feed ?? []) };
}

/** Where there are no ClusterCatalogs, as under `serve`, the Catalogs with `spec.olm` are OLM's. */
export function offersOfListings(listings: readonly CatalogListing[]): Offers {
  const feeds = listings.flatMap((it) =>
    it.olm ? feedOf(it, it.olm, { isOwned: true, isOffered: !!it.status.revision }) : [],
  );
  const served = new Map(listings.map(({ name, status }) => [name, status.revision?.digest]));
  return { offers: feeds.flatMap((feed) => offerOf(feed, served.get(feed.name)) ?? []), feeds };
}

export function offerOf({ name, labels, priority }: Feed, revision: string | undefined): Offer | undefined {
  return revision === undefined ? undefined : { name, labels, priority, content: { catalog: name, revision } };
}

/** What OLM reads under that name now. With none, a Catalog's next revision is its first for OLM. */
export function presentOffer(offers: readonly Offer[], name: string): Offer | undefined {
  return offers.find((each) => each.name === name && !each.unavailable && !("unreadable" in each.content));
}

export function mayReachOlm(catalog: Catalog): boolean {
  return isForOlm(catalog.spec) || mayReachV1(catalog);
}

export function mayReachV1({ metadata, spec }: Catalog): boolean {
  return spec.olm !== undefined || (metadata.ownerReferences ?? []).some(({ kind }) => kind === "ClusterCatalog");
}

/** The Catalog's labels, beside those that someone else has put on its ClusterCatalog. */
export function mirrorLabels({ metadata }: Catalog, target: ClusterCatalogObject | undefined): Record<string, string> {
  const copied = target?.metadata.annotations?.[LABELS_ANNOTATION]?.split(",") ?? [];
  const others = Object.entries(target?.metadata.labels ?? {}).filter(([key]) => !copied.includes(key));
  return { ...Object.fromEntries(others), ...metadata.labels };
}

/** Whether the served revision may become the ClusterCatalog of its name, in place of what that serves now. */
export function isCleared({ spec, status }: Catalog, target: ClusterCatalogObject | undefined): boolean {
  const { offering, revision } = status;
  if (!revision || policyOf(spec).policy === "Automatic") return revision !== undefined;
  if (offering?.digest !== revision.digest || offering.message || offering.withoutMirror) return false;
  return offering.unchecked ?? offering.replaces === target?.status?.resolvedSource?.image.ref;
}

function pairOf(
  catalog: Catalog | undefined,
  target: ClusterCatalogObject | undefined,
): { offer?: Offer; feed?: Feed } {
  const existing = target && existingOffer(target, catalog);
  if (!catalog) return { offer: existing };
  const { spec, status } = catalog;
  const isAdopted = existing && target && owns(target, catalog);
  const terms = isAdopted
    ? existing
    : spec.olm && { priority: spec.olm.priority, labels: mirrorLabels(catalog, target) };
  if (!terms) return { offer: existing };

  const isAboutTo = isCleared(catalog, target) && !OBSTACLES.has(conditionOf(status, "OfferedToOLM")?.reason ?? "");
  const isOwned = Boolean(isAdopted || (target && owns(catalog, target)));
  const isOffered = status.revision !== undefined && (isOwned || isAboutTo);
  const replaces = isOwned ? undefined : target?.status?.resolvedSource?.image.ref;
  const feed = feedOf(listingOf(catalog), terms, { isOwned, isOffered, replaces });
  const served = isOffered ? offerOf(feed, status.revision?.digest) : undefined;
  if (!served) return { offer: existing, feed };
  const hasArrived =
    existing && "revision" in existing.content && existing.content.revision === status.revision?.digest;
  return { offer: { ...served, unavailable: isAdopted && existing.unavailable, isBehind: !hasArrived }, feed };
}

/** What OLM reads now. catalogd's copy of one of the Catalog's revisions is read from that revision. */
function existingOffer({ metadata, spec, status }: ClusterCatalogObject, catalog: Catalog | undefined): Offer {
  const { name, labels = {} } = metadata;
  const isServing = status?.conditions?.some(({ type, status: value }) => type === "Serving" && value === "True");
  const [base, ref] = [isServing && status?.urls?.base, status?.resolvedSource?.image.ref];
  const kept =
    catalog && keptRevisions(catalog.status).find(({ image, url }) => url === base || (base && ref && image === ref));
  const place = kept ? { catalog: name, revision: kept.digest } : base && { catalog: name, base, ref };
  const unavailable = spec.availabilityMode === "Unavailable";
  return { name, labels, priority: spec.priority ?? 0, unavailable, content: place || { unreadable: NOT_SERVED } };
}

function feedOf(
  { name, status }: CatalogListing,
  { labels, priority }: Pick<Feed, "labels" | "priority">,
  standing: Pick<Feed, "isOwned" | "isOffered" | "replaces">,
): Feed {
  return {
    name,
    labels,
    priority,
    ...standing,
    first: standing.isOffered ? undefined : (status.revision ?? status.proposed)?.digest,
  };
}

function owns(owner: Catalog | ClusterCatalogObject, owned: Catalog | ClusterCatalogObject): boolean {
  return (owned.metadata.ownerReferences ?? []).some(({ uid }) => uid === owner.metadata.uid);
}
