import type { CatalogListing } from "../api/content.ts";
import { messageOf } from "../api/failure.ts";
import type { PackageGraph } from "../fbc/graph.ts";
import { byPackage, type OlmCatalog, usedBy } from "./catalog.ts";
import { type Extension, packagesOf } from "./extension.ts";
import { type Impact, impact } from "./impact.ts";
import { type Offer, type Place, withRevision } from "./offers.ts";
import { type Plan, plan } from "./plan.ts";

/** What is installed, what OLM is offered, and a way to read the offers. */
export interface Survey {
  extensions: readonly Extension[];
  offers: readonly Offer[];
  read: (place: Place, packages: ReadonlySet<string>) => Promise<PackageGraph[]>;
}

export async function planOfSurvey(survey: Survey): Promise<Plan> {
  return plan(survey.extensions, await readOffers(survey));
}

/** What changes for the extensions when a Catalog goes from one revision, or none, to another. */
export async function impactOfMove(
  survey: Survey,
  listing: CatalogListing,
  { from, to }: { from: string | undefined; to: string },
): Promise<Impact> {
  const own = survey.offers.filter(({ name }) => name === listing.name);
  const [before = [], after = []] = await Promise.all(
    [from, to].map((revision) => readOffers({ ...survey, offers: withRevision(own, listing, revision) })),
  );
  const reason = [...before, ...after].find(({ unreadable }) => unreadable)?.unreadable;
  if (reason) return { extensions: [], unreadable: [{ catalog: listing.name, reason }] };

  // Reading from catalogd may mean a whole catalog, so the others are read only for the packages that change.
  const graphIn = ([catalog]: OlmCatalog[], name: string): string => JSON.stringify(catalog?.packages.get(name));
  const extensions = survey.extensions.filter((each) => graphIn(before, each.package) !== graphIn(after, each.package));
  const others = await readOffers({ ...survey, extensions, offers: survey.offers.filter((it) => !own.includes(it)) });
  return impact(extensions, [...others, ...before], [...others, ...after]);
}

/** Reads from each only the packages of the extensions that select it. */
function readOffers({ extensions, offers, read }: Survey): Promise<OlmCatalog[]> {
  return Promise.all(
    offers.map(async ({ name, labels, priority, unavailable, content }) => {
      const catalog: OlmCatalog = { name, labels, priority, unavailable, packages: new Map() };
      const packages = packagesOf(extensions.filter((extension) => usedBy(extension, [catalog]).length > 0));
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
