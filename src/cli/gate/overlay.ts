// A cluster as it would be with some manifests applied.
import type { CatalogListing } from "../../api/content.ts";
import { quote } from "../../runtime/wording.ts";
import type { KnownAccount } from "../../guard/account.ts";
import type { Offer } from "../../guard/offers.ts";
import type { Extension } from "../../plan/extension.ts";
import type { CatalogTerms } from "../../standalone/olm-manifests.ts";

/** What is there now, beside the account. A server tells no specs. */
export interface Present {
  listings: readonly CatalogListing[];
  specOf(kind: CatalogTerms["kind"], name: string): unknown;
}

const UNFETCHED = "has not been fetched; check it with diff, or with plan --source";

/** The manifest's spec, and all that the cluster knows of what runs. */
export function withSpec(live: Extension, manifest: Extension): Extension {
  if (live.package !== manifest.package) {
    const now = `it is ${quote(live.package)} in the cluster`;
    throw new Error(`the packageName of ClusterExtension ${quote(live.name)} cannot change, and ${now}`);
  }
  const { version, channels, selector, selfCertified, installMode } = manifest;
  return { ...live, version, channels, selector, selfCertified, installMode };
}

export function withTerms<T extends KnownAccount>(account: T, all: Iterable<CatalogTerms>, present: Present): T {
  const offers = new Map(account.offers.map((offer) => [offer.name, offer]));
  const feeds = new Map(account.feeds.map((feed) => [feed.name, feed]));
  for (const terms of all) {
    const { name, priority, unavailable } = terms;
    const listing = present.listings.find((each) => each.name === name);
    if (!terms.isOffered) {
      // One that never had spec.olm may stand beside a ClusterCatalog of its name, which stays.
      if (listing?.olm) for (const each of [offers, feeds]) each.delete(name);
      continue;
    }
    const [offer, feed] = [offers.get(name), feeds.get(name)];
    const labels = terms.kind === "Catalog" ? { ...labelsOfOthers(offer, listing), ...terms.labels } : terms.labels;
    const content = contentOf(terms, feed !== undefined, offer, listing, present);
    offers.set(name, { ...offer, name, labels, priority, unavailable, content });
    if (feed) feeds.set(name, { ...feed, labels, priority });
  }
  return { ...account, offers: [...offers.values()], feeds: [...feeds.values()] };
}

/** A Catalog leaves the labels alone that someone else has put on its ClusterCatalog. */
function labelsOfOthers(offer: Offer | undefined, listing: CatalogListing | undefined): Record<string, string> {
  const own = listing?.olm?.labels ?? {};
  return Object.fromEntries(Object.entries(offer?.labels ?? {}).filter(([key]) => !Object.hasOwn(own, key)));
}

function contentOf(
  { kind, name, unguarded }: CatalogTerms,
  isFed: boolean,
  offer: Offer | undefined,
  listing: CatalogListing | undefined,
  present: Present,
): Offer["content"] {
  const spec = kind === "ClusterCatalog" && isFed ? undefined : present.specOf(kind, name);
  if (spec && !isWithin(unguarded, spec)) return { unreadable: `-f gives it another source, which ${UNFETCHED}` };
  const served = kind === "Catalog" && !isFed ? listing?.status.revision : undefined;
  if (served) return { catalog: name, revision: served.digest };
  return offer?.content ?? { unreadable: `it is new in -f, and ${UNFETCHED}` };
}

/** The API server fills in defaults, so the live value may have more fields. */
function isWithin(declared: unknown, live: unknown): boolean {
  if (typeof declared !== "object" || declared === null) return declared === undefined || declared === live;
  if (typeof live !== "object" || live === null) return false;
  if (Array.isArray(declared) && declared.length !== Object.keys(live).length) return false;
  return Object.entries(declared).every(([key, value]) => isWithin(value, (live as Record<string, unknown>)[key]));
}
