import type { CatalogListing, Diff } from "../../api/content.ts";
import type { Revision } from "../../api/status.ts";
import { tell } from "../output.ts";
import type { ReaderFlags } from "../flags/remote.ts";
import { openReader } from "./reader.ts";
import { findRevision, servedRevision, shortDigest } from "./revisions.ts";

/** Compares two kept revisions: with no digest the served and the proposed one, with one that and the served one. */
export async function diffKept(name: string, digests: string[], flags: ReaderFlags): Promise<Diff> {
  const reader = await openReader(flags);
  const listing = await reader.get(name);
  const [from, to] = sidesOf(listing, digests);
  const { proposed } = listing.status;
  if (digests.length === 0 && !proposed) tell(`Catalog "${name}" has no proposed revision.`);
  else tell(`From ${from ? shortDigest(from.digest) : "nothing"} to ${shortDigest(to.digest)}`);
  if (to === proposed) tell(`Proposed: ${proposed.message}`);

  const options = { revision: to.digest };
  if (from) return reader.read(listing, (client) => client.diff(name, from.digest, options));
  const packages = await reader.read(listing, (client) => client.packages(name, options));
  return { packages: { added: packages.map((added) => added.name), removed: [], changed: [] } };
}

function sidesOf(listing: CatalogListing, digests: string[]): [from: Revision | undefined, to: Revision] {
  const [from, to] = digests.map((digest) => findRevision(listing, digest));
  if (from) return [from, to ?? servedRevision(listing)];
  return [listing.status.revision, listing.status.proposed ?? servedRevision(listing)];
}
