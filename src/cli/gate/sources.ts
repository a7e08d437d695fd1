import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { quote } from "../../runtime/wording.ts";
import { byPackage, type OlmCatalog } from "../../plan/catalog.ts";
import type { CatalogTerms } from "../../standalone/olm-manifests.ts";
import type { CatalogFlags } from "../flags/catalog.ts";
import type { GateFlags } from "../flags/gate.ts";
import { tell } from "../output.ts";
import { graphsOfSource } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";

type Terms = ReadonlyMap<string, CatalogTerms>;

export const UNFILTERED = { include: undefined, exclude: undefined, filter: undefined };

/** `own` is the name of a catalog that is given in another way than by `--source`. */
export function refuseStrayPriority({ source, priority }: GateFlags, own?: string): void {
  const stray = [...(priority?.keys() ?? [])].find((name) => name !== own && !source?.has(name));
  if (stray) throw new UsageError(`--priority names ${quote(stray)}, but no --source has that name`);
}

/** The catalogs of `--source`, and as unreadable those that `-f` has besides. */
export async function catalogsOfSources(
  flags: GateFlags & CatalogFlags,
  terms: Terms,
  signal: AbortSignal,
): Promise<OlmCatalog[]> {
  const catalogs: OlmCatalog[] = [];
  for (const [name, source] of flags.source ?? []) {
    if (terms.get(name)?.isOffered === false && !terms.get(name)?.isForV0)
      tell(`warning: Catalog ${quote(name)} in -f has no spec.olm`);
    catalogs.push(catalogOf(name, await graphsOfSource(source, `catalog ${quote(name)}`, flags, signal), flags, terms));
  }
  for (const name of namesWithoutSource(flags, terms)) {
    const unreadable = `-f has its manifest, but not its content; pass --source ${name}=SOURCE`;
    catalogs.push({ ...catalogOf(name, [], flags, terms), unreadable });
  }
  return catalogs;
}

export function contentsOf(catalogs: readonly OlmCatalog[]): Map<string, PackageGraph[]> {
  return new Map(catalogs.filter((it) => !it.unreadable).map(({ name, packages }) => [name, [...packages.values()]]));
}

export function namesWithoutSource({ source }: GateFlags, terms: Terms): string[] {
  return [...terms.values()].flatMap(({ name, isOffered, unavailable }) =>
    isOffered && !unavailable && !source?.has(name) ? name : [],
  );
}

export function catalogOf(name: string, graphs: PackageGraph[], flags: GateFlags, terms: Terms): OlmCatalog {
  const { labels = {}, priority = 0, unavailable } = terms.get(name) ?? {};
  return { name, labels, priority: flags.priority?.get(name) ?? priority, unavailable, packages: byPackage(graphs) };
}
