import type { Catalog } from "../../api/catalog.ts";
import type { Job } from "../../ports/jobs.ts";
import { nameOf, type RevisionId } from "../../store/format/revision-id.ts";

type Naming = { key: string; digest?: string } | undefined;

/** Every revision that a status or a Job names, by its name in the store, the most needed first. */
export function namedRevisions(catalogs: Catalog[], jobs: Job[]): Map<string, RevisionId> {
  const named = new Map<string, RevisionId>();
  const add = (catalogUid: string, namings: Naming[]): void => {
    for (const naming of namings) {
      const id = naming?.digest && { catalogUid, digest: naming.digest, key: naming.key };
      if (id) named.set(nameOf(id), id);
    }
  };
  for (const { metadata, status } of catalogs) add(metadata.uid, [status.revision]);
  for (const { metadata, status } of catalogs) add(metadata.uid, [status.proposed, status.attempt, status.restore]);
  for (const { catalog, key, result } of jobs) add(catalog.uid, [{ key, digest: result?.revision.digest }]);
  for (const { metadata, status } of catalogs) add(metadata.uid, status.history ?? []);
  return named;
}
