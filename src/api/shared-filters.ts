import type { CatalogStatus } from "./status.ts";

/** Gives each earlier revision its own filter again, in place of `sameFilterAs`. */
export function withFilters(status: CatalogStatus): CatalogStatus {
  if (!status.history?.some(({ sameFilterAs }) => sameFilterAs)) return status;
  const kept = [status.revision, ...status.history];
  const history = status.history.map(({ sameFilterAs, ...revision }) => ({
    ...revision,
    filter: revision.filter ?? kept.find((other) => other?.filter && other.key === sameFilterAs)?.filter,
  }));
  return { ...status, history };
}
