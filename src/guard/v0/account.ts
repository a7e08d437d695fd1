// OLM v0's part of the account of a cluster.
import type { Catalog } from "../../api/catalog.ts";
import type { CatalogListing } from "../../api/content.ts";
import { conditionOf, OFFERED } from "../../api/status.ts";
import { byName } from "../../fbc/order.ts";
import { type Namespace, namespacesOf } from "../../plan/v0/namespace.ts";
import type { V0Objects } from "../../plan/v0/objects.ts";
import { namespaceOf, type SourceTerms } from "../../plan/v0/source.ts";
import { OBSTACLES, type Place } from "../offers.ts";
import {
  type CatalogSource,
  GLOBAL_NAMESPACES,
  isClearedFor,
  isOwnedBy,
  keyOf,
  markOf,
  wantedKey,
} from "./catalog-source.ts";

export interface V0Cluster extends V0Objects {
  sources: readonly CatalogSource[];
  /** Where it is not known, either usual one is taken for it. */
  globalNamespace?: string;
}

/** A CatalogSource, and where its content is. */
export interface SourceOffer extends SourceTerms {
  content: Place | { unreadable: string };
}

/** A Catalog with `spec.catalogSource`. `name` is the CatalogSource's. */
export interface SourceFeed extends SourceTerms {
  catalog: string;
  isOwned: boolean;
  mark: string;
}

export interface V0Account {
  namespaces: readonly Namespace[];
  sources: readonly SourceOffer[];
  feeds: readonly SourceFeed[];
}

export const NO_V0: V0Account = { namespaces: [], sources: [], feeds: [] };

export function v0OfCluster(catalogs: readonly Catalog[], cluster: V0Cluster): V0Account {
  const { termsOf, globalNamespace } = globalsOf(cluster);
  const present = new Map(cluster.sources.map((source) => [keyOf(source), source]));
  const sources = new Map(
    [...present].map(([name, source]): [string, SourceOffer] => [
      name,
      { ...termsOf(name, source.spec), content: placeOf(source) },
    ]),
  );
  const feeds: SourceFeed[] = [];
  for (const catalog of catalogs) {
    const { metadata, spec, status } = catalog;
    if (!spec.catalogSource || metadata.deletionTimestamp) continue;
    const terms = termsOf(wantedKey(metadata.name, spec.catalogSource, globalNamespace), spec.catalogSource);
    const target = present.get(terms.name);
    const isOwned = target !== undefined && isOwnedBy(target, catalog);
    const mark = markOf(terms.name, isOwned ? undefined : target);
    feeds.push({ ...terms, catalog: metadata.name, isOwned, mark });
    const isAboutTo = isClearedFor(catalog, mark) && !OBSTACLES.has(conditionOf(status, OFFERED)?.reason ?? "");
    if (status.revision && (isOwned || isAboutTo))
      sources.set(terms.name, { ...terms, content: { catalog: metadata.name, revision: status.revision.digest } });
  }
  return { namespaces: namespacesOf(cluster), sources: [...sources.values()].sort(byName), feeds };
}

/** With no cluster, the Catalogs with `spec.catalogSource` are OLM's, and the others' content is not known. */
export function v0OfListings(listings: readonly CatalogListing[], files: V0Cluster): V0Account {
  const { termsOf, globalNamespace } = globalsOf(files);
  const namespaces = namespacesOf(files);
  const sources = new Map(
    sourcesInFiles(files, namespaces).map((terms): [string, SourceOffer] => [
      terms.name,
      { ...terms, content: { unreadable: "no Catalog here has it as spec.catalogSource" } },
    ]),
  );
  const feeds = listings.flatMap(({ name: catalog, catalogSource, status: { revision } }): SourceFeed[] => {
    if (!catalogSource) return [];
    const terms = termsOf(wantedKey(catalog, catalogSource, globalNamespace), catalogSource);
    if (revision) sources.set(terms.name, { ...terms, content: { catalog, revision: revision.digest } });
    else sources.delete(terms.name);
    return [{ ...terms, catalog, isOwned: true, mark: terms.name }];
  });
  return { namespaces, sources: [...sources.values()].sort(byName), feeds };
}

/** Manifests with no CatalogSource at all do not say that those of their Subscriptions are missing. */
export function sourcesInFiles(files: V0Cluster, namespaces: readonly Namespace[]): SourceTerms[] {
  const { termsOf, globalNamespace } = globalsOf(files);
  if (files.sources.length > 0)
    return files.sources.map(({ metadata, spec }) =>
      termsOf(`${metadata.namespace || globalNamespace}/${metadata.name}`, spec),
    );
  const named = new Set(namespaces.flatMap(({ subscriptions }) => subscriptions.map(({ source }) => source)));
  return [...named].map((name) => termsOf(name, {}));
}

export function globalsOf({ sources, subscriptions, globalNamespace: known }: V0Cluster): {
  globalNamespace: string;
  termsOf: (name: string, spec: { priority?: number }) => SourceTerms;
} {
  const used = new Set([
    ...sources.map((it) => it.metadata.namespace),
    ...subscriptions.map((it) => it.spec.sourceNamespace),
  ]);
  const globals: readonly string[] = known ? [known] : GLOBAL_NAMESPACES;
  return {
    globalNamespace: known ?? GLOBAL_NAMESPACES.findLast((name) => used.has(name)) ?? GLOBAL_NAMESPACES[0],
    termsOf: (name, { priority = 0 }) => ({ name, priority, isGlobal: globals.includes(namespaceOf(name)) }),
  };
}

/** OLM connects anew when a catalog's pod is replaced, so the time of that tells one content from the next. */
function placeOf(source: CatalogSource): Place {
  const { spec, status } = source;
  return {
    catalog: keyOf(source),
    origin: spec.image ?? spec.address,
    connectedAt: status?.connectionState?.lastConnect ?? "",
  };
}

export function withSourceRevision(account: V0Account, catalog: string, revision: string | undefined): V0Account {
  const feed = account.feeds.find((each) => each.catalog === catalog);
  if (!feed) return account;
  const { name, priority, isGlobal } = feed;
  const others = account.sources.filter((each) => each.name !== name);
  return {
    ...account,
    sources: revision ? [...others, { name, priority, isGlobal, content: { catalog, revision } }] : others,
  };
}

export function countSubscriptions(namespaces: readonly Namespace[]): number {
  return namespaces.reduce((sum, { subscriptions }) => sum + subscriptions.length, 0);
}
