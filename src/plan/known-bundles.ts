import type { BundleGraph, PackageGraph } from "../fbc/graph/graph.ts";
import { type Candidate, versionKey } from "./candidates.ts";
import type { OlmCatalog } from "./catalog.ts";
import type { Extension, Installed, KnownBundle } from "./extension.ts";
import { isSameBundle } from "./resolve.ts";

export function describe({ catalog, graph, bundle }: Pick<Candidate, "catalog" | "graph" | "bundle">): KnownBundle {
  const { name, version = "", release, image, apisHash = "" } = bundle;
  return { name, version, release, image, apis: graph.apis?.[apisHash] ?? [], catalog: catalog.name };
}

/** What is remembered of the bundle that the status names. The extension may have taken its next step since. */
export function recalled({ installed, remembered }: Extension): KnownBundle | undefined {
  const isIt = (known: KnownBundle | undefined): boolean =>
    !!known && !!installed && isSameBundle(known, installed) && (installed.image ?? known.image) === known.image;
  return [remembered?.installed, remembered?.next].find(isIt);
}

/** The catalog that an extension was last seen to come from. */
export function homeOf(extension: Extension): string | undefined {
  return (recalled(extension) ?? extension.remembered?.installed)?.catalog;
}

/** Finds how some catalogs describe a bundle of one package. */
export class BundleIndex {
  readonly #shelves: { catalog: OlmCatalog; graph: PackageGraph; bundles: Map<string, BundleGraph> }[];

  constructor(catalogs: readonly OlmCatalog[], packageName: string) {
    this.#shelves = catalogs.flatMap((catalog) => {
      const graph = catalog.packages.get(packageName);
      if (!graph) return [];
      const keyed = graph.bundles.flatMap((bundle) => keysOf(bundle).map((key) => [key, bundle] as const));
      return { catalog, graph, bundles: new Map(keyed) };
    });
  }

  get hasPackage(): boolean {
    return this.#shelves.some(({ graph }) => graph.bundles.length > 0);
  }

  all(): BundleGraph[] {
    return this.#shelves.flatMap(({ graph }) => graph.bundles);
  }

  /** Each catalog's bundle of that name or, failing that, of that version. */
  find(wanted: Installed): KnownBundle[] {
    const [byName, byVersion] = keysOf(wanted);
    return this.#shelves.flatMap(({ catalog, graph, bundles }) => {
      const bundle = bundles.get(byName) ?? bundles.get(byVersion);
      return bundle ? describe({ catalog, graph, bundle }) : [];
    });
  }
}

function keysOf(bundle: Pick<BundleGraph, "name" | "version" | "release">): [string, string] {
  return [`name ${bundle.name}`, `version ${versionKey(bundle)}`];
}
