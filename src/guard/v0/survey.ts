import type { CatalogListing } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import { type Impact, NO_IMPACT } from "../../plan/impact.ts";
import { sees } from "../../plan/v0/course.ts";
import { hasDependencies, impactOnNamespaces } from "../../plan/v0/impact.ts";
import type { Namespace, Subscription } from "../../plan/v0/namespace.ts";
import { Source } from "../../plan/v0/source.ts";
import type { ReadPlace } from "../survey.ts";
import { type SourceFeed, type SourceOffer, type V0Account, withSourceRevision } from "./account.ts";

/** Reads, for each side of a change, the sources that are subscribed to, and the others only where a dependency may come from them. */
export async function readSources(
  sides: (readonly SourceOffer[])[],
  namespaces: readonly Namespace[],
  read: ReadPlace,
): Promise<Source[][]> {
  const known = new Map<SourceOffer, Promise<Source>>();
  const load = (offer: SourceOffer): Promise<Source> => {
    const { content, ...terms } = offer;
    const graphs = async (): Promise<ConstructorParameters<typeof Source>[1]> =>
      "unreadable" in content ? content : read(content).catch((error: unknown) => ({ unreadable: messageOf(error) }));
    const source = known.get(offer) ?? graphs().then((found) => new Source(terms, found));
    known.set(offer, source);
    return source;
  };
  const loadAll = (isNeeded: (offer: SourceOffer) => boolean): Promise<Source[][]> =>
    Promise.all(sides.map((offers) => Promise.all(offers.filter(isNeeded).map(load))));
  const named = new Set(namespaces.flatMap(({ subscriptions }) => subscriptions.map(({ source }) => source)));
  const subscribed = await loadAll(({ name }) => named.has(name));
  const open = namespaces.filter((namespace) => subscribed.some((sources) => hasDependencies(namespace, sources)));
  return loadAll((offer) => named.has(offer.name) || open.some((namespace) => sees(namespace, offer)));
}

export function namespacesSeeing({ namespaces }: V0Account, feed: SourceFeed): Namespace[] {
  return namespaces.filter((namespace) => sees(namespace, feed));
}

/** A move from the served revision starts from what OLM has under the CatalogSource's name, which may be another's, or nothing. */
export async function impactOnSubscriptions(
  { v0, read }: { v0: V0Account; read: ReadPlace },
  { name, status }: CatalogListing,
  move: { from: string | undefined; to: string },
  held: ReadonlySet<string>,
): Promise<Impact & { hasFailedRead: boolean }> {
  const feed = v0.feeds.find(({ catalog }) => catalog === name);
  if (!feed) return { ...NO_IMPACT, hasFailedRead: false };
  const earlier = move.from === status.revision?.digest ? v0 : withSourceRevision(v0, name, move.from);
  const namespaces = namespacesSeeing(v0, feed);
  const sides = [earlier.sources, withSourceRevision(v0, name, move.to).sources];
  const [before = [], after = []] = await readSources(sides, namespaces, read);
  // With nothing to be compared with, a revision must serve those that name its CatalogSource.
  const isFirst = !earlier.sources.some((source) => source.name === feed.name);
  const mustSettle = (key: string, { source }: Subscription): boolean =>
    held.has(key) || (isFirst && source === feed.name);
  const impact = impactOnNamespaces(namespaces, { before, after, mustSettle });
  return { ...impact, hasFailedRead: impact.doubts.length > 0 && [...before, ...after].some((it) => it.unreadable) };
}
