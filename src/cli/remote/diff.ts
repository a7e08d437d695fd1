import type { CatalogListing, Diff } from "../../api/content.ts";
import { findRevision, servedRevision, shortDigest } from "../../api/revisions.ts";
import type { Revision } from "../../api/status.ts";
import type { OlmManifests } from "../../standalone/olm-manifests.ts";
import type { GateFlags } from "../flags/gate.ts";
import type { ReaderFlags } from "../flags/remote.ts";
import type { Assessment } from "../impact.ts";
import { tell } from "../output.ts";
import { openReader, type Reader } from "./reader.ts";
import { assess } from "./survey.ts";

export interface Comparison {
  diff: Diff;
  impact?: Assessment;
}

/** Compares two kept revisions: with no digest the served and the proposed one, with one that and the served one. */
export async function diffKept(
  name: string,
  digests: string[],
  flags: ReaderFlags & GateFlags,
  given: OlmManifests | undefined,
): Promise<Comparison> {
  const reader = await openReader(flags);
  const listing = await reader.get(name);
  const [from, to] = sidesOf(listing, digests);
  const { proposed, offering } = listing.status;
  if (digests.length === 0 && !proposed) tell(`Catalog "${name}" has no proposed revision.`);
  else tell(`From ${from ? shortDigest(from.digest) : "nothing"} to ${shortDigest(to.digest)}`);
  if (to === proposed) tell(`Proposed: ${proposed.message}`);
  else if (from === to && offering?.message) tell(`Held: ${offering.message}`);
  const move = { from: from?.digest, to: to.digest };
  const diff = await diffOf(reader, listing, move);
  return { diff, impact: await assess(reader, listing, move, flags, given) };
}

export async function diffOf(
  reader: Reader,
  listing: CatalogListing,
  { from, to }: { from?: string; to: string },
): Promise<Diff> {
  const options = { revision: to };
  if (from) return reader.read(listing, (client) => client.diff(listing.name, from, options));
  const packages = await reader.read(listing, (client) => client.packages(listing.name, options));
  return { packages: { added: packages.map((added) => added.name), removed: [], changed: [] } };
}

function sidesOf(listing: CatalogListing, digests: string[]): [from: Revision | undefined, to: Revision] {
  const [from, to] = digests.map((digest) => findRevision(listing, digest));
  if (from) return [from, to ?? servedRevision(listing)];
  return [listing.status.revision, listing.status.proposed ?? servedRevision(listing)];
}
