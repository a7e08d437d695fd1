import type { CatalogListing } from "../../api/content.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { type Account, accountOf, accountOfListings, type KnownAccount, reachesOlm } from "../../guard/account.ts";
import { impactOfMove, type Move } from "../../guard/move.ts";
import { readOffers, type Survey, withRevision } from "../../guard/survey.ts";
import { countSubscriptions, type V0Cluster } from "../../guard/v0/account.ts";
import { namespacesSeeing } from "../../guard/v0/survey.ts";
import { namespacesOf } from "../../plan/v0/namespace.ts";
import { type Extension, packagesOf } from "../../plan/extension.ts";
import { NO_IMPACT } from "../../plan/impact.ts";
import { assumingInstalled, withCoverage } from "../../plan/trial.ts";
import type { OlmManifests } from "../../standalone/olm-manifests.ts";
import { Inspection } from "../bundles/inspect.ts";
import { keptRevisions } from "../../api/status.ts";
import type { Elsewhere, InspectFlags } from "../bundles/inspector.ts";
import type { Assessment } from "../impact.ts";
import { tell } from "../output.ts";
import { UsageError } from "../usage-error.ts";
import type { Cluster } from "./cluster.ts";
import type { Reader } from "./reader.ts";

/** `elsewhere` has the revision, should this cluster lack it. */
export type AssessFlags = InspectFlags & { failOnHarm?: boolean; elsewhere?: Elsewhere };

type Installed = { extensions: Extension[]; v0?: V0Cluster };

/** The account of the cluster or the server, with what is given as installed in place of the cluster's. */
export async function accountAt(reader: Reader, given?: Installed): Promise<Account> {
  const { cluster } = reader;
  if (!cluster && !given)
    throw new UsageError(
      "a server tells nobody what is installed; pass -f with the ClusterExtensions or Subscriptions",
    );
  if (!cluster) return accountOfListings(await reader.list(), given?.extensions ?? [], given?.v0);
  const catalogs = (await cluster.catalogs()) ?? [];
  const account = accountOf(catalogs, await cluster.olmObjects(catalogs, { withInstalled: !given }));
  if (!given || account.kind !== "known") return account;
  const namespaces = given.v0 ? namespacesOf(given.v0) : [];
  return { ...account, extensions: given.extensions, v0: { ...account.v0, namespaces } };
}

/** What both OLMs have installed, whether or not a Catalog feeds them. */
export async function liveObjects(cluster: Cluster): Promise<Installed> {
  const catalogs = (await cluster.catalogs()) ?? [];
  const objects = await cluster.olmObjects(catalogs, { withV0: true });
  const { extensions } = orRefuse(accountOf(catalogs, objects));
  return { extensions: [...extensions], v0: objects.kind === "listed" ? objects.v0 : undefined };
}

export function orRefuse(account: Account): KnownAccount {
  if (account.kind === "known") return account;
  if (account.kind === "unreadable") throw new Error(account.why);
  throw new Error(
    "this cluster has no ClusterExtension resource, and no Catalog with spec.catalogSource; pass -f with manifests",
  );
}

export function surveyOf(reader: Reader, account: KnownAccount): Survey {
  const listings = new Map<string, Promise<CatalogListing>>();
  return {
    ...account,
    async read(place, packages) {
      if ("origin" in place) {
        const listing = (await reader.list()).find(({ status }) => keptRevisions(status).length > 0);
        if (!listing) throw new Error("no Catalog leads to the controller, which reads it");
        return (await reader.getJson<{ graphs: PackageGraph[] }>(listing, `/sources/${place.catalog}`)).graphs;
      }
      if ("base" in place) {
        if (!reader.cluster) throw new Error("only a cluster leads to catalogd");
        return reader.cluster.graphsAt(place.base, packages ?? new Set());
      }
      const { catalog, revision } = place;
      const listing = listings.get(catalog) ?? reader.get(catalog);
      listings.set(catalog, listing);
      return graphsOf(reader, await listing, revision, packages);
    },
  };
}

async function graphsOf(
  reader: Reader,
  listing: CatalogListing,
  revision: string,
  packages?: ReadonlySet<string>,
): Promise<PackageGraph[]> {
  if (packages) return reader.read(listing, (client) => client.graphs(listing.name, packages, { revision }));
  const path = `/catalogs/${listing.name}/revisions/${revision}/api/v1/graphs`;
  return (await reader.getJson<{ graphs: PackageGraph[] }>(listing, path)).graphs;
}

/** Reads each place once, for all of the extensions, since a read from catalogd may mean a whole catalog. */
export function readingOnce(survey: Survey): Survey {
  const graphs = new Map<string, Promise<PackageGraph[]>>();
  return {
    ...survey,
    read(place, packages) {
      const key = JSON.stringify([place, !packages]);
      const found = graphs.get(key) ?? survey.read(place, packages && packagesOf(survey.extensions));
      graphs.set(key, found);
      return found;
    },
  };
}

/**
 * The impact of a Catalog's move on the given extensions, or else on the cluster's.
 * Undefined where there is none to tell: the Catalog does not reach OLM, or a server was given no extensions.
 * With given extensions, or as a gate, it also tells which of them it could not check.
 */
export async function assess(
  reader: Reader,
  listing: CatalogListing,
  move: Move,
  flags: AssessFlags,
  manifests?: OlmManifests,
): Promise<Assessment | undefined> {
  const { name, olm, catalogSource } = listing;
  const [given, crds] = [manifests, manifests?.crds];
  if (!given && !reader.cluster) {
    if (olm ?? catalogSource) tell("Pass -f with the ClusterExtensions or Subscriptions to see the impact on them.");
    return undefined;
  }
  const account = await accountAt(reader, given);
  if (!reachesOlm(account, name)) {
    if (account.kind === "known") tell(`Catalog "${name}" is not offered to OLM, so it has no impact on extensions.`);
    return undefined;
  }
  if (account.kind !== "known")
    return { ...NO_IMPACT, doubts: [{ reason: "why" in account ? account.why : "" }], total: 0 };
  const isKept = keptRevisions(listing.status).some(({ digest }) => digest === move.to);
  const elsewhere = isKept ? undefined : flags.elsewhere;
  const survey = elsewhere ? reaching(elsewhere, surveyOf(reader, account), name, move.to) : surveyOf(reader, account);
  const inspection = new Inspection(flags, { reader, revisions: [[listing, move.to]], crds, elsewhere });
  if (given || flags.failOnHarm) return inspection.impact(await assessInFull(readingOnce(survey), listing, move));
  return inspection.impact({
    ...(await impactOfMove(survey, listing, move)),
    total: account.extensions.length + subscribersOf(survey, name),
  });
}

function reaching({ reader, listing }: Elsewhere, survey: Survey, name: string, revision: string): Survey {
  return {
    ...survey,
    read: (place, packages) =>
      place.catalog === name && "revision" in place && place.revision === revision
        ? graphsOf(reader, listing, revision, packages)
        : survey.read(place, packages),
  };
}

async function assessInFull(survey: Survey, listing: CatalogListing, move: Move): Promise<Assessment> {
  const { name, status } = listing;
  const earlier = move.from === status.revision?.digest ? survey : withRevision(survey, name, move.from);
  const before = await readOffers(earlier.offers, survey.extensions, survey.read);
  const after = await readOffers(withRevision(survey, name, move.to).offers, survey.extensions, survey.read);
  const extensions = survey.extensions.map((extension) => assumingInstalled(extension, before));
  const trials = extensions.map((extension) => ({ extension, before, after }));
  return withCoverage(
    await impactOfMove({ ...survey, extensions }, listing, move),
    trials,
    subscribersOf(survey, name),
  );
}

function subscribersOf({ v0 }: Survey, name: string): number {
  const feed = v0.feeds.find(({ catalog }) => catalog === name);
  return feed ? countSubscriptions(namespacesSeeing(v0, feed)) : 0;
}
