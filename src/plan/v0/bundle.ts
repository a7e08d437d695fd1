import type { ChannelEntry } from "../../fbc/graph/graph.ts";
import { textOf } from "../../fbc/read/fields.ts";

export interface Property {
  type: string;
  value: unknown;
}

/** What OLM v0 chooses between: an entry of a channel, or an installed CSV. */
export interface Bundle extends ChannelEntry {
  version: string;
  /** Empty for a CSV that nothing ties to a package. */
  package: string;
  properties: Property[];
  /** Each `GROUP/VERSION/KIND` that it provides. */
  apis: string[];
  image?: string;
  /** Absent for an installed CSV. `source` is `NAMESPACE/NAME`. */
  origin?: { source: string; channel: string };
}

export function apiOf(value: unknown): string {
  return ["group", "version", "kind"].map((name) => textOf(value, name)).join("/");
}

export function valuesOf(properties: readonly Property[], type: string): unknown[] {
  return properties.filter((property) => property.type === type).map(({ value }) => value);
}

export function apisIn(properties: readonly Property[]): string[] {
  return valuesOf(properties, "olm.gvk").map(apiOf);
}

export function packageIn(properties: readonly Property[]): string {
  return textOf(valuesOf(properties, "olm.package").at(-1), "packageName");
}

/** Resolution fails before any search, as with a range that does not parse. */
export class Prevented extends Error {}

/** What OLM would do cannot be worked out here. */
export class Unpredictable extends Error {}
