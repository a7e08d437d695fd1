export interface ChannelEntry {
  name: string;
  replaces?: string;
  skips?: string[];
  skipRange?: string;
}

export interface Deprecation {
  schema: string;
  name?: string;
  message: string;
}

/**
 * All that a diff or a plan needs of a package. Each `hash` is of a canonical record, and lists are ordered by name.
 * Of a record that is given twice it has the last, as OLM does.
 */
export interface PackageGraph {
  name: string;
  /** Covers its records that are neither channels nor bundles. */
  hash: string;
  defaultChannel?: string;
  channels: ChannelGraph[];
  bundles: BundleGraph[];
  deprecations: Deprecation[];
  /** The lists of `GROUP/VERSION/KIND` that its bundles provide, by their hash, because most bundles share one. */
  apis?: Record<string, string[]>;
  /** The distinct properties of its bundles, without embedded objects and CSV metadata. */
  properties?: [type: string, json: string][];
  /** What is wrong with a record that OLM cannot load. It then resolves no extension of the package. */
  malformed?: string;
}

export interface BundleGraph extends BundleTraits {
  name: string;
  hash: string;
  version?: string;
  release?: string;
  /** Places in the package's `properties`, in the record's order. */
  properties?: number[];
}

/** What a bundle means to a cluster. A field is absent where the bundle has nothing of the kind. */
export interface BundleTraits {
  image?: string;
  /** Sorted, and without its own image. */
  relatedImages?: string[];
  /** The names of the related images that have no reference. */
  emptyImages?: string[];
  apisHash?: string;
  dependenciesHash?: string;
  /** Covers the properties that have no field here and are not descriptive. */
  propertiesHash?: string;
  /** The type of its first property that declares a dependency. */
  dependency?: string;
  /** The install modes that it supports, if `AllNamespaces` is not among them. */
  installModes?: string[];
  /** If `AllNamespaces` is among them, which of `OwnNamespace` and `SingleNamespace` are not. */
  missingModes?: string[];
  ownsApiServices?: true;
}

export interface ChannelGraph {
  name: string;
  hash: string;
  /** Of several heads, which the checks refuse, the one with the highest version. */
  head?: string;
  entries: ChannelEntry[];
}
