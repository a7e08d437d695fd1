import type { PackageGraph } from "../fbc/graph/graph.ts";
import type { Extension } from "./extension.ts";
import { selects } from "./selector.ts";

/** A ClusterCatalog, as far as it bears on what OLM picks. */
export interface OlmCatalog {
  name: string;
  /** The label of its name need not be among them. */
  labels: Record<string, string>;
  priority: number;
  /** Only those of the extensions are needed. */
  packages: ReadonlyMap<string, PackageGraph>;
  /** Whether its `availabilityMode` is `Unavailable`. */
  unavailable?: boolean;
  /** Why its packages are not known. */
  unreadable?: string;
}

export interface UnreadableCatalog {
  catalog: string;
  reason: string;
}

/** ClusterExtensions select a catalog by name through this label. */
export const NAME_LABEL = "olm.operatorframework.io/metadata.name";

export function byPackage(graphs: readonly PackageGraph[]): Map<string, PackageGraph> {
  return new Map(graphs.map((graph) => [graph.name, graph]));
}

export function matches({ selector }: Extension, { name, labels }: Pick<OlmCatalog, "name" | "labels">): boolean {
  return selects(selector, (key) => (key === NAME_LABEL ? name : Object.hasOwn(labels, key) ? labels[key] : undefined));
}

/** The catalogs that match an extension's selector, the highest priority first. */
export function matchedBy(extension: Extension, catalogs: readonly OlmCatalog[]): OlmCatalog[] {
  return catalogs
    .filter((catalog) => matches(extension, catalog))
    .sort((a, b) => b.priority - a.priority || (a.name < b.name ? -1 : 1));
}

/** Those of them that OLM reads. */
export function usedBy(extension: Extension, catalogs: readonly OlmCatalog[]): OlmCatalog[] {
  return matchedBy(extension, catalogs).filter(({ unavailable }) => !unavailable);
}

/** The catalogs that some extension uses and that could not be read. */
export function unreadableFor(extensions: readonly Extension[], catalogs: readonly OlmCatalog[]): UnreadableCatalog[] {
  return catalogs.flatMap((catalog) =>
    catalog.unreadable && extensions.some((extension) => !catalog.unavailable && matches(extension, catalog))
      ? { catalog: catalog.name, reason: catalog.unreadable }
      : [],
  );
}
