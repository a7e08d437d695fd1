import type { CatalogListing } from "./content.ts";
import { conditionOf, keptRevisions, type Revision } from "./status.ts";

const SHORT_DIGITS = 12;

export class AmbiguousDigest extends Error {}

export function shortDigest(digest: string): string {
  return digest.replace("sha256:", "").slice(0, SHORT_DIGITS);
}

/** The kept revision whose digest begins with `prefix`. */
export function findRevision({ name, status }: CatalogListing, prefix: string): Revision {
  const [found, ...others] = keptRevisions(status).filter(({ digest }) => digest.startsWith(prefix));
  if (!found) {
    throw new Error(`catalog "${name}" keeps no revision ${prefix}; "kubectl catalog history ${name}" lists them`);
  }
  if (others.some(({ digest }) => digest !== found.digest)) {
    throw new AmbiguousDigest(`more than one revision of "${name}" begins with ${prefix}; give more digits`);
  }
  return found;
}

export function servedRevision(listing: CatalogListing): Revision {
  if (listing.status.revision) return listing.status.revision;
  throw new Error(whyNothingIsServed(listing));
}

export function whyNothingIsServed({ name, status }: CatalogListing): string {
  const why = conditionOf(status, "Ready")?.message ?? "the controller has not reconciled it";
  return `catalog "${name}" serves nothing yet: ${why}`;
}
