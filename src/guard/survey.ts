import { messageOf } from "../api/failure.ts";
import type { PackageGraph } from "../fbc/graph/graph.ts";
import { byPackage, matches, type OlmCatalog } from "../plan/catalog.ts";
import { type Extension, packagesOf } from "../plan/extension.ts";
import { type Plan, plan } from "../plan/plan.ts";
import type { KnownAccount } from "./account.ts";
import { type Offer, offerOf, type Place } from "./offers.ts";
import { withSourceRevision } from "./v0/account.ts";

/** With no names, it reads every package. */
export type ReadPlace = (place: Place, packages?: ReadonlySet<string>) => Promise<PackageGraph[]>;

/** An account, and a way to read its offers. */
export interface Survey extends KnownAccount {
  read: ReadPlace;
}

export async function planOfSurvey({ extensions, offers, read }: Survey): Promise<Plan> {
  return plan(extensions, await readOffers(offers, extensions, read));
}

/** The account as if OLM had that revision of a Catalog. For one that does not reach OLM, it stays as it is. */
export function withRevision<T extends KnownAccount>(account: T, name: string, revision: string | undefined): T {
  const feed = account.feeds.find((each) => each.name === name);
  const offer = feed && offerOf(feed, revision);
  const offers = offer ? [...account.offers.filter((each) => each.name !== name), offer] : account.offers;
  return { ...account, offers, v0: revision ? withSourceRevision(account.v0, name, revision) : account.v0 };
}

/** Reads from each only the packages of the extensions that select it. */
export function readOffers(
  offers: readonly Offer[],
  extensions: readonly Extension[],
  read: ReadPlace,
): Promise<OlmCatalog[]> {
  return Promise.all(
    offers.map(async (offer) => {
      const { content } = offer;
      const catalog = unread(offer);
      const packages = packagesOf(extensions.filter((extension) => uses(extension, offer)));
      if (packages.size === 0) return catalog;
      if ("unreadable" in content) return { ...catalog, ...content };
      try {
        return { ...catalog, packages: byPackage(await read(content, packages)) };
      } catch (error) {
        return { ...catalog, unreadable: messageOf(error) };
      }
    }),
  );
}

type Selectable = Pick<Offer, "name" | "labels" | "priority" | "unavailable">;

export function uses(extension: Extension, offer: Selectable): boolean {
  return !offer.unavailable && matches(extension, offer);
}

function unread({ name, labels, priority, unavailable }: Selectable): OlmCatalog {
  return { name, labels, priority, unavailable, packages: new Map() };
}
