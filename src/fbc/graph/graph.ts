import type { BundleGraph, ChannelEntry, PackageGraph } from "../../api/graph.ts";

export type * from "../../api/graph.ts";

export type JsonProperty = NonNullable<PackageGraph["properties"]>[number];

/** Holds each distinct property of a package once, since its bundles share most. */
export class PropertyTable {
  readonly properties: JsonProperty[] = [];
  readonly #places = new Map<string, number>();

  add(properties: readonly JsonProperty[] | undefined): number[] | undefined {
    return properties?.map((property) => {
      const key = `${property[0].length} ${property.join("")}`;
      const place = this.#places.get(key) ?? this.properties.push(property) - 1;
      this.#places.set(key, place);
      return place;
    });
  }
}

export function propertiesOf<T>({ properties = [] }: BundleGraph, table: readonly T[] = []): T[] {
  return properties.map((place) => table[place]).filter((property) => property !== undefined);
}

/** The names that some entry replaces or skips. */
export function supersededBy(entries: readonly ChannelEntry[]): Set<string> {
  return new Set(entries.flatMap(({ replaces, skips = [] }) => (replaces ? [replaces, ...skips] : skips)));
}

export function headsOf(entries: readonly ChannelEntry[]): string[] {
  const superseded = supersededBy(entries);
  return [...new Set(entries.map(({ name }) => name))].filter((name) => !superseded.has(name));
}
