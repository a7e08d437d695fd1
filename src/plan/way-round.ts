import { isLower } from "./candidates.ts";
import type { OlmCatalog } from "./catalog.ts";
import { type Change, harmsOf } from "./harms.ts";
import { legKey } from "./route.ts";
import { Side } from "./side.ts";

/** A part of a Catalog's `spec.packages`. */
export type WayRound = { select: { name: string; maxVersion: string }[] } | { exclude: string[] };

/** A filter under which the change leaves the extension as it would have been. Undefined where none does, as for a removal. */
export function wayRoundOf(change: Change): WayRound | undefined {
  const { extension, before, after } = change;
  const { package: name } = extension;
  const graphIn = (catalogs: readonly OlmCatalog[], catalog: OlmCatalog): string | undefined =>
    JSON.stringify(catalogs.find((each) => each.name === catalog.name)?.packages.get(name));
  const [changed, ...more] = after.catalogs.filter((each) => graphIn(before.catalogs, each) !== graphIn([each], each));
  const graph = changed?.packages.get(name);
  const maxVersion = before.resolution.reached?.version;
  if (!changed || !graph || more.length > 0 || !maxVersion) return undefined;

  const isNewHere = graphIn(before.catalogs, changed) === undefined && before.bundles.hasPackage;
  const bundles = isNewHere ? [] : graph.bundles.filter((bundle) => !isLower({ version: maxVersion }, bundle));
  const cut = { ...changed, packages: new Map([[name, { ...graph, bundles }]]) };
  const tried = harmsOf({
    ...change,
    after: new Side(
      extension,
      after.catalogs.map((each) => (each === changed ? cut : each)),
    ),
  });
  const known = new Set(tried.was.map(legKey));
  if (tried.harms.length > 0 || tried.will.some((leg) => !known.has(legKey(leg)))) return undefined;
  return isNewHere ? { exclude: [name] } : { select: [{ name, maxVersion }] };
}

/** The lines of one filter for several, with the lowest bound of each package. */
export function wayRoundYaml(ways: WayRound[]): string[] {
  const exclude = [...new Set(ways.flatMap((way) => ("exclude" in way ? way.exclude : [])))];
  const bounds = ways.flatMap((way) => ("select" in way ? way.select : []));
  const highestFirst = bounds.toSorted((a, b) =>
    isLower({ version: a.maxVersion }, { version: b.maxVersion }) ? 1 : -1,
  );
  const select = [...new Map(highestFirst.map((bound) => [bound.name, bound])).values()];
  const items = select.map(
    ({ name, maxVersion }) => `      - { name: ${JSON.stringify(name)}, maxVersion: ${JSON.stringify(maxVersion)} }`,
  );
  return [
    "  packages:",
    ...(exclude.length > 0 ? [`    exclude: ${JSON.stringify(exclude)}`] : []),
    ...(items.length > 0 ? ["    select:", ...items] : []),
  ];
}
