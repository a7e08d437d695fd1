import type { Facts } from "../../check/facts.ts";
import type { Deprecation } from "../../graph/graph.ts";
import type { RecordKeys } from "../../read/record.ts";
import { type Fields, keyFor } from "../../read/fields.ts";
import type { Cut } from "./package.ts";

export type Fate = "keep" | "drop" | ((fields: Fields) => Fields);

/** What a cut does to one record of its package. */
export function fateOf(record: RecordKeys & Facts, cut: Cut): Fate {
  if (cut.channels.size === 0) return "drop";
  switch (record.schema) {
    case "olm.package":
      if (record.defaultChannel === cut.defaultChannel) return "keep";
      return (fields) => ({ ...fields, [keyFor(fields, "defaultChannel") ?? "defaultChannel"]: cut.defaultChannel });
    case "olm.bundle":
      return cut.bundles.has(record.name) ? "keep" : "drop";
    case "olm.channel": {
      const kept = cut.channels.get(record.name);
      return kept ? withEntries((record.entries ?? []).map(({ name }) => kept.has(name))) : "drop";
    }
    case "olm.deprecations":
      return withEntries((record.deprecations ?? []).map((deprecation) => hasTarget(deprecation, cut)));
    default:
      return "keep";
  }
}

function hasTarget({ schema, name = "" }: Deprecation, { channels, bundles }: Cut): boolean {
  return schema === "olm.channel" ? channels.has(name) : schema !== "olm.bundle" || bundles.has(name);
}

/** `stays` has an item for each of the record's entries. */
function withEntries(stays: boolean[]): Fate {
  if (!stays.includes(false)) return "keep";
  if (!stays.includes(true)) return "drop";
  return (fields) => {
    const key = keyFor(fields, "entries") ?? "entries";
    return { ...fields, [key]: [fields[key]].flat().filter((_, index) => stays[index]) };
  };
}
