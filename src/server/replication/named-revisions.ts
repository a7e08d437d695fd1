import type { Catalog } from "../../api/catalog.ts";
import { keptRevisions, type Revision } from "../../api/status.ts";
import type { Job } from "../../ports/jobs.ts";
import { idOf, nameOf, type RevisionId } from "../../store/format/revision-id.ts";

type Naming = { key: string; digest?: string } | undefined;

/** The digest of the image that the status gives a revision. */
export function namedImage({ image }: Revision): string | undefined {
  return image?.split("@")[1];
}

/** The same of every kept revision, by its name in the store. */
export function namedImages(catalogs: Catalog[]): Map<string, string | undefined> {
  return new Map(
    catalogs.flatMap((catalog) =>
      keptRevisions(catalog.status).map((it) => [nameOf(idOf(catalog, it)), namedImage(it)] as const),
    ),
  );
}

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
  for (const { metadata, status } of catalogs)
    add(metadata.uid, [...(status.overtaken ?? []), ...(status.history ?? [])]);
  return named;
}
