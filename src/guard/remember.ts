import type { CatalogListing } from "../api/content.ts";
import { type OlmCatalog, unreadableFor } from "../plan/catalog.ts";
import type { Extension, KnownBundle, Remembered } from "../plan/extension.ts";
import { BundleIndex, describe, homeOf, recalled } from "../plan/known-bundles.ts";
import { isSameBundle } from "../plan/resolve.ts";
import { Side } from "../plan/side.ts";
import type { Memory } from "./memory.ts";
import { offerOf } from "./offers.ts";
import { readOffers, type Survey, uses } from "./survey.ts";

/** The memory, with what the catalogs show now. `isComplete` is false when one of them could not be read. */
export async function remember(
  survey: Survey,
  listings: readonly CatalogListing[],
): Promise<{ memory: Memory; isComplete: boolean }> {
  const { extensions, offers, read } = survey;
  const catalogs = await readOffers(offers, extensions, read);
  const entries: [string, Memory[string]][] = [];
  for (const extension of extensions) {
    const { name, uid, installed, doubt } = extension;
    const seen = doubt ? extension.remembered : seenIn(catalogs, extension);
    const isNamed = !installed || recalled({ ...extension, remembered: seen });
    const earlier = isNamed ? undefined : await inKeptRevisions(survey, listings, extension);
    const entry = { ...seen, ...(earlier && { installed: earlier }) };
    if (entry.installed || entry.next) entries.push([name, { uid, package: extension.package, ...entry }]);
  }
  return { memory: Object.fromEntries(entries), isComplete: unreadableFor(extensions, catalogs).length === 0 };
}

function seenIn(catalogs: OlmCatalog[], extension: Extension): Remembered {
  const { installed, remembered, isRollingOut } = extension;
  const side = new Side(extension, catalogs);
  const known = recalled(extension);
  // Without one of its catalogs, another may pass for the one that it came from.
  const described =
    installed && !(known && side.plan.incomplete) ? side.describe({ ...known, ...installed }) : undefined;
  const seen = described && isWhatRuns(described, { ...known, ...installed }) ? described : undefined;
  const apis = [...new Set([...(known?.apis ?? []), ...(seen?.apis ?? [])])];

  const [step] = side.resolution.steps.map(describe);
  const earlierNext = remembered?.next === known ? undefined : remembered?.next;
  return {
    installed: seen ? { ...seen, apis } : (known ?? remembered?.installed),
    // OLM may still land on a step that has been withdrawn.
    next: isRollingOut ? (earlierNext ?? step) : (step ?? earlierNext),
  };
}

/** An extension may have moved to a bundle, and the catalog away from it, between two looks. */
async function inKeptRevisions(
  { feeds, read }: Survey,
  listings: readonly CatalogListing[],
  extension: Extension,
): Promise<KnownBundle | undefined> {
  const { installed } = extension;
  const offers = feeds
    .filter((feed) => uses(extension, feed))
    .sort((a, b) => Number(b.name === homeOf(extension)) - Number(a.name === homeOf(extension)))
    .flatMap((feed) => {
      const history = listings.find(({ name }) => name === feed.name)?.status.history ?? [];
      return history.flatMap(({ digest }) => offerOf(feed, digest) ?? []);
    });
  const index = new BundleIndex(await readOffers(offers, [extension], read), extension.package);
  return installed && index.find(installed).find((found) => isWhatRuns(found, installed));
}

function isWhatRuns(
  described: KnownBundle,
  { name = "", version = "", release, image }: Partial<KnownBundle>,
): boolean {
  return isSameBundle(described, { name, version, release }) && (image ?? described.image) === described.image;
}
