import type { CatalogListing } from "../../api/content.ts";
import { type Account, accountOf, accountOfListings, type KnownAccount, reachesOlm } from "../../guard/account.ts";
import { impactOfMove, type Move } from "../../guard/move.ts";
import type { Survey } from "../../guard/survey.ts";
import type { Extension } from "../../plan/extension.ts";
import { NO_IMPACT } from "../../plan/impact.ts";
import type { Assessment } from "../impact.ts";
import { tell } from "../output.ts";
import { UsageError } from "../usage-error.ts";
import type { Reader } from "./reader.ts";

/** The account of the cluster or the server, with the given extensions in place of the cluster's. */
export async function accountAt(reader: Reader, given?: Extension[]): Promise<Account> {
  const { cluster } = reader;
  if (!cluster && !given)
    throw new UsageError("a server tells nobody what is installed; pass -f with the ClusterExtensions");
  if (!cluster) return accountOfListings(await reader.list(), given ?? []);
  const catalogs = (await cluster.catalogs()) ?? [];
  const account = accountOf(catalogs, await cluster.olmObjects(catalogs, { withExtensions: !given }));
  return given && account.kind === "known" ? { ...account, extensions: given } : account;
}

export function surveyOf(reader: Reader, account: KnownAccount): Survey {
  const listings = new Map<string, Promise<CatalogListing>>();
  return {
    ...account,
    async read(place, packages) {
      if ("base" in place) {
        if (!reader.cluster) throw new Error("only a cluster leads to catalogd");
        return reader.cluster.graphsAt(place.base, packages);
      }
      const { catalog, revision } = place;
      const listing = listings.get(catalog) ?? reader.get(catalog);
      listings.set(catalog, listing);
      return reader.read(await listing, (client) => client.graphs(catalog, packages, { revision }));
    },
  };
}

/**
 * The impact of a Catalog's move on the given extensions, or else on the cluster's.
 * Undefined where there is none to tell: the Catalog does not reach OLM, or a server was given no extensions.
 */
export async function assess(
  reader: Reader,
  listing: CatalogListing,
  move: Move,
  given?: Extension[],
): Promise<Assessment | undefined> {
  const { name, olm } = listing;
  if (!given && !reader.cluster) {
    if (olm) tell("Pass -f with the ClusterExtensions to see the impact on them.");
    return undefined;
  }
  const account = await accountAt(reader, given);
  if (!reachesOlm(account, name)) {
    if (account.kind === "known") tell(`Catalog "${name}" is not offered to OLM, so it has no impact on extensions.`);
    return undefined;
  }
  if (account.kind !== "known")
    return { ...NO_IMPACT, doubts: [{ reason: "why" in account ? account.why : "" }], total: 0 };
  return { ...(await impactOfMove(surveyOf(reader, account), listing, move)), total: account.extensions.length };
}
