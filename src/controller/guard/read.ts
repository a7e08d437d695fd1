import type { Catalog } from "../../api/catalog.ts";
import { keptRevisions } from "../../api/status.ts";
import type { ReadPlace } from "../../guard/survey.ts";
import { idOf } from "../../store/format/revision-id.ts";
import type { RevisionName } from "../decide/observed.ts";
import type { Ports } from "../reconciler.ts";

/** Reads from the store, from catalogd or from a CatalogSource. `unlisted` is a Catalog's revision that its status does not name yet. */
export function placeReader(
  { catalogs, revisions, installation }: Pick<Ports, "catalogs" | "revisions" | "installation">,
  unlisted?: { catalog: Catalog; revision: RevisionName },
): ReadPlace {
  return async (place, packages) => {
    if ("origin" in place) {
      if (!installation?.readCatalogSource) throw new Error("there is no way to it");
      return installation.readCatalogSource(place.catalog);
    }
    if ("base" in place) {
      if (!installation?.readCatalogd) throw new Error("there is no way to catalogd");
      return installation.readCatalogd(place, packages ?? new Set());
    }
    const own = unlisted?.catalog.metadata.name === place.catalog ? unlisted : undefined;
    const catalog = own?.catalog ?? catalogs.get(place.catalog);
    const known = [own?.revision, ...(catalog ? keptRevisions(catalog.status) : [])];
    const revision = known.find((each) => each?.digest === place.revision);
    if (!catalog || !revision) throw new Error("it no longer keeps that revision");
    return revisions.graphs(idOf(catalog, revision), packages);
  };
}
