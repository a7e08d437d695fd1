import type { CatalogListing } from "../api/content.ts";
import type { CatalogStatus } from "../api/status.ts";
import { NAME_LABEL, type OlmCatalog } from "../plan/catalog.ts";
import type { Extension } from "../plan/extension.ts";
import { type Doubt, type Impact, impact, joinImpacts, NO_IMPACT } from "../plan/impact.ts";
import { homeOf } from "../plan/known-bundles.ts";
import { lastHeld } from "./harm-hold.ts";
import { type Feed, type Offer, offerOf, presentOffer } from "./offers.ts";
import { readOffers, type Survey, uses } from "./survey.ts";
import { impactOnSubscriptions } from "./v0/survey.ts";

/** From one revision of a Catalog, or none, to another. */
export interface Move {
  from: string | undefined;
  to: string;
}

export interface MoveImpact extends Impact {
  /** The extensions that it has any bearing on. A change to a catalog that none of them uses cannot change the impact. */
  touched: Extension[];
  /** Whether a read failed, which may pass with no change to the cluster. */
  hasFailedRead: boolean;
}

/** What a move does to all that either OLM has installed. */
export async function impactOfMove(survey: Survey, listing: CatalogListing, move: Move): Promise<MoveImpact> {
  const { status } = listing;
  const held = new Set(move.from === status.revision?.digest ? heldFor(status, move.to) : []);
  const [v1, v0] = [
    await impactOnExtensions(survey, listing, move),
    await impactOnSubscriptions(survey, listing, move, held),
  ];
  return { ...v1, ...joinImpacts([v1, v0]), hasFailedRead: v1.hasFailedRead || v0.hasFailedRead };
}

/**
 * One from the served revision starts from what OLM has under the Catalog's name,
 * which may be nothing yet, or a ClusterCatalog that the Catalog is to replace.
 */
async function impactOnExtensions(survey: Survey, { name, status }: CatalogListing, move: Move): Promise<MoveImpact> {
  const { read } = survey;
  const feed = survey.feeds.find((each) => each.name === name);
  const later = feed && offerOf(feed, move.to);
  if (!feed || !later) return { ...NO_IMPACT, touched: [], hasFailedRead: false };
  const isFromServed = move.from === status.revision?.digest;
  const earlier = isFromServed ? presentOffer(survey.offers, name) : offerOf(feed, move.from);
  const others = survey.offers.filter((each) => each.name !== name);

  const extensions = survey.extensions.map((extension) => selectingHome(extension, feed));
  const [before, after] = await Promise.all([
    readOffers(earlier ? [earlier] : [], extensions, read),
    readOffers([later], extensions, read),
  ]);
  const reason = [...before, ...after].find(({ unreadable }) => unreadable)?.unreadable;
  if (reason) return { ...NO_IMPACT, unreadable: [{ catalog: name, reason }], touched: [], hasFailedRead: true };

  // Reading from catalogd may mean a whole catalog, so the others are read only for the extensions that are touched.
  const changed = extensions.filter((each) => viewOf(each, before[0]) !== viewOf(each, after[0]));
  const first = earlier ? undefined : await firstRevision({ ...survey, extensions, offers: others }, later, changed);
  // A move that leaves an extension's package as it is has no harm in it to hide, however that extension stands.
  const spared = earlier ? extensions.filter((each) => uses(each, later) && !changed.includes(each)) : [];
  const mustSettle = new Set([...(isFromServed ? heldFor(status, move.to) : []), ...(first?.mustSettle ?? [])]);
  for (const each of spared) mustSettle.delete(each.name);
  const concerned = new Set([...changed, ...(first?.touched ?? [])]);
  const touched = extensions.filter((each) => concerned.has(each) || mustSettle.has(each.name));
  const rest = await readOffers(others, touched, read);
  const doubts = [...(first?.doubts ?? []), ...onTheirWay(earlier ? [earlier, ...others] : others, touched)];
  const found = impact(touched, [...rest, ...before], [...rest, ...after], mustSettle);
  return {
    ...joinImpacts([found, { ...NO_IMPACT, doubts }]),
    touched: [...touched, ...(first?.leftToOthers ?? [])],
    hasFailedRead: found.unreadable.length > 0 || Boolean(first?.doubts.length),
  };
}

/** The extensions for whose sake that revision is held. */
export function heldFor(status: CatalogStatus, to: string): string[] {
  return (to === status.revision?.digest ? status.offering : lastHeld(status))?.harm?.names ?? [];
}

/** A mistyped label or selector must not hide an extension from the catalog that it came from. */
function selectingHome(extension: Extension, feed: Feed): Extension {
  const isAstray = homeOf(extension) === feed.name && !uses(extension, feed);
  return isAstray ? { ...extension, selector: { matchLabels: { [NAME_LABEL]: feed.name } } } : extension;
}

/** All that one catalog means to an extension. */
function viewOf(extension: Extension, catalog: OlmCatalog | undefined): string | undefined {
  const graph = catalog && uses(extension, catalog) ? catalog.packages.get(extension.package) : undefined;
  return graph && JSON.stringify([catalog?.priority, graph]);
}

/** Publications are judged in turn: until OLM has the last one, the extensions may go ways that no plan shows. */
export function onTheirWay(offers: readonly Offer[], touched: readonly Extension[]): Doubt[] {
  return offers
    .filter((offer) => offer.isBehind && touched.some((extension) => uses(extension, offer)))
    .map(({ name }) => ({ reason: `OLM does not have the served revision of catalog "${name}" yet` }));
}

interface FirstRevision {
  touched: Extension[];
  mustSettle: string[];
  /** Those whose package another Catalog is about to offer, or may be. */
  leftToOthers: Extension[];
  doubts: Doubt[];
}

/**
 * A first revision has none before it to be compared with. So it must serve the extensions that came from a catalog of
 * its name, and those that have no other catalog, unless another Catalog is about to offer their package.
 */
async function firstRevision(survey: Survey, offer: Offer, changed: Extension[]): Promise<FirstRevision> {
  const { extensions, offers, feeds, read } = survey;
  const own = extensions.filter((each) => homeOf(each) === offer.name);
  const alone = extensions.filter(
    (each) => each.installed && uses(each, offer) && !offers.some((it) => uses(each, it)),
  );
  const lacking = alone.filter((each) => !changed.includes(each) && !own.includes(each));

  const waiting = feeds.filter((feed) => !feed.isOffered && feed.name !== offer.name);
  const notYet = { unreadable: "it has no revision yet" };
  const coming = await readOffers(
    waiting.map((feed) => offerOf(feed, feed.first) ?? { ...feed, content: notYet }),
    lacking,
    read,
  );
  const isComing = (each: Extension): boolean => coming.some((it) => viewOf(each, it));
  const unread = coming.filter((it) => it.unreadable && lacking.some((each) => uses(each, it) && !isComing(each)));
  const leftToOthers = lacking.filter((each) => isComing(each) || unread.some((it) => uses(each, it)));
  const touched = alone.filter((each) => !leftToOthers.includes(each));
  return {
    touched,
    mustSettle: [...own, ...touched.filter((each) => homeOf(each) === undefined)].map(({ name }) => name),
    leftToOthers,
    doubts: unread.map(({ name, unreadable }) => ({
      reason: `it lacks an installed package, which catalog "${name}" may have, but ${unreadable}`,
    })),
  };
}
