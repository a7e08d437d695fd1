import { isDeepStrictEqual } from "node:util";
import { quote } from "../../runtime/wording.ts";
import type { CatalogTerms, OlmManifests } from "../../standalone/olm-manifests.ts";
import { tell } from "../output.ts";

/** What `-f` holds, if it is given. */
export async function manifestsIn(path: string | undefined): Promise<OlmManifests | undefined> {
  if (path === undefined) return undefined;
  const manifests = await (await import("../../standalone/olm-manifests.ts")).readOlmManifests(path);
  if (manifests.extensions.length + manifests.catalogs.length + manifests.v0.subscriptions.length === 0)
    tell(`warning: ${path === "-" ? "standard input" : path} holds no ClusterExtension or Subscription`);
  return manifests;
}

/** A Catalog with `spec.olm` takes over the ClusterCatalog of its name, and one without leaves it alone. */
export function termsByName(catalogs: readonly CatalogTerms[] = []): Map<string, CatalogTerms> {
  const ofKind = (kind: CatalogTerms["kind"]): [string, CatalogTerms][] => [
    ...byName(
      kind,
      catalogs.filter((each) => each.kind === kind),
    ),
  ];
  const ours = ofKind("Catalog");
  return new Map([...ours, ...ofKind("ClusterCatalog"), ...ours.filter(([, { isOffered }]) => isOffered)]);
}

/** For manifests that must be of one cluster. */
export function byName<T extends { name: string }>(kind: string, objects: readonly T[]): Map<string, T> {
  const found = new Map<string, T>();
  for (const object of objects) {
    if (!isDeepStrictEqual(found.get(object.name) ?? object, object))
      throw new Error(
        `-f has ${kind} ${quote(object.name)} twice, and the two differ; give it one cluster's manifests`,
      );
    found.set(object.name, object);
  }
  return found;
}
