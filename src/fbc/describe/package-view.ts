import { refusalsOf } from "./unsupported.ts";
import { traitsOf } from "../check/traits.ts";
import type { CatalogRecord } from "../../api/content.ts";
import { channelEntries } from "../check/facts.ts";
import { bundleRecord, channelRecord, deprecationsRecord, packageProperty, packageRecord } from "../check/schemas.ts";
import { struct, text } from "../check/shape.ts";
import { type ChannelEntry, headsOf } from "../graph/graph.ts";
import { highestFirst } from "../versions/version.ts";

export interface EntryView extends ChannelEntry {
  version?: string;
  image?: string;
  /** Why OLM v1 would refuse it. */
  refusals?: string[];
  deprecation?: string;
}

export interface ChannelView {
  name: string;
  head?: string;
  deprecation?: string;
  /** The highest version first. */
  entries: EntryView[];
}

export interface PackageView {
  name: string;
  description?: string;
  defaultChannel?: string;
  deprecation?: string;
  channels: ChannelView[];
}

const keys = struct({ schema: text, name: text });

/** What `show` tells of a package. Lenient revisions are shown too, so no field is taken on trust. */
export function viewOf(name: string, records: CatalogRecord[]): PackageView {
  const keyed = records.map((record) => ({ ...keys(record, "", []), record }));
  const all = (wanted: string): typeof keyed => keyed.filter(({ schema }) => schema === wanted);
  const bundles = new Map(all("olm.bundle").map((bundle) => [bundle.name, bundleOf(bundle.record)]));
  const deprecations = all("olm.deprecations").flatMap(({ record }) => deprecationsRecord(record, "", []).entries);
  const deprecationOf = (schema: string, of = ""): string | undefined =>
    deprecations.find(({ reference }) => reference.schema === schema && reference.name === of)?.message;

  const channels = all("olm.channel").map((channel) => {
    const entries = channelEntries(channelRecord(channel.record, "", []))
      .map((entry) => ({ ...entry, ...bundles.get(entry.name), deprecation: deprecationOf("olm.bundle", entry.name) }))
      .toSorted((a, b) => highestFirst(a.version, b.version));
    const deprecation = deprecationOf("olm.channel", channel.name);
    return { name: channel.name, head: headsOf(entries)[0], deprecation, entries };
  });
  const { description, defaultChannel } = packageRecord(all("olm.package")[0]?.record, "", []);
  return {
    name,
    description: description || undefined,
    defaultChannel: defaultChannel || undefined,
    deprecation: deprecationOf("olm.package"),
    channels: channels.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })),
  };
}

function bundleOf(record: CatalogRecord): Pick<EntryView, "version" | "image" | "refusals"> {
  const bundle = bundleRecord(record, "", []);
  const { image, properties } = bundle;
  const refusals = refusalsOf(traitsOf(bundle).traits);
  const { version } = packageProperty(properties.find(({ type }) => type === "olm.package")?.value, "", []);
  return { version: version || undefined, image: image || undefined, ...(refusals.length > 0 && { refusals }) };
}
