// One revision, answering as `opm serve` does.
import { setImmediate } from "node:timers/promises";
import { gvkProperty, requiredPackageProperty } from "../fbc/check/schemas.ts";
import {
  type BundleGraph,
  type ChannelEntry,
  type ChannelGraph,
  type PackageGraph,
  propertiesOf,
} from "../fbc/graph/graph.ts";
import { byBytes, byName } from "../fbc/order.ts";
import { canonicalJson } from "../fbc/read/canonical.ts";
import { manifestsOf } from "./manifests.ts";
import { type Api, type Bundle, encode, type Package, type Property } from "./messages.ts";

/** The parsed records with these keys, of which an empty one matches any. */
export type ReadRecords = (keys: { schema: string; package: string; name: string }) => AsyncIterable<object>;

/** A bundle, in one of its channels. */
export interface Entry extends ChannelEntry {
  graph: PackageGraph;
  channel: ChannelGraph;
  bundle: BundleGraph;
}

/** opm gives every such error the status UNKNOWN. */
export class NotFound extends Error {}

/** Between these, other readers are answered and garbage is collected. */
const ENCODED_AT_ONCE = 50;

export class Snapshot {
  readonly records: ReadRecords;
  readonly #graphs: Map<string, PackageGraph>;
  #listed: Promise<Buffer[]> | undefined;

  constructor(graphs: PackageGraph[], records: ReadRecords) {
    this.#graphs = new Map(graphs.map((graph) => [graph.name, graph]));
    this.records = records;
  }

  get packageNames(): string[] {
    return [...this.#graphs.keys()];
  }

  package(name: string): Package {
    const graph = this.#graph(name);
    return {
      name,
      channels: graph.channels.map((channel) => ({
        name: channel.name,
        csvName: channel.head,
        deprecation: deprecationOf(graph, "olm.channel", channel.name),
      })),
      defaultChannelName: graph.defaultChannel,
      deprecation: deprecationOf(graph, "olm.package"),
    };
  }

  /** By package, channel and name. */
  entries(): Entry[] {
    return [...this.#graphs.values()].flatMap((graph) => entriesOf(graph, graph.channels));
  }

  channel(packageName: string, name: string): Entry[] {
    const graph = this.#graph(packageName);
    const channel = graph.channels.find((each) => each.name === name);
    if (!channel)
      throw new NotFound(`package ${JSON.stringify(packageName)}, channel ${JSON.stringify(name)} not found`);
    return entriesOf(graph, [channel]);
  }

  /** Encoded once, since every reader asks for it whole. */
  listBundles(): Promise<Buffer[]> {
    this.#listed ??= this.#list();
    this.#listed.catch(() => (this.#listed = undefined));
    return this.#listed;
  }

  /** With its manifests, and with no edge but its `skipRange`. */
  async bundle(entry: Entry): Promise<Bundle> {
    return { ...bundleOf(entry), ...(await this.#manifests(entry)), replaces: undefined, skips: undefined };
  }

  async #list(): Promise<Buffer[]> {
    const messages: Buffer[] = [];
    for (const entry of this.entries().sort((a, b) => byBytes(a.channel.name, b.channel.name))) {
      // OLM installs a bundle that has no image from its manifests.
      const manifests = entry.bundle.image ? undefined : await this.#manifests(entry);
      messages.push(encode("api.Bundle", { ...bundleOf(entry), ...manifests }));
      if (messages.length % ENCODED_AT_ONCE === 0) await setImmediate();
    }
    return messages;
  }

  async #manifests({ graph, bundle }: Entry): ReturnType<typeof manifestsOf> {
    const record = await this.#last({ schema: "olm.bundle", package: graph.name, name: bundle.name });
    return manifestsOf(record, bundle.version, () =>
      this.#last({ schema: "olm.package", package: "", name: graph.name }),
    );
  }

  async #last(keys: Parameters<ReadRecords>[0]): Promise<object | undefined> {
    let last: object | undefined;
    for await (last of this.records(keys));
    return last;
  }

  #graph(name: string): PackageGraph {
    const graph = this.#graphs.get(name);
    if (!graph) throw new NotFound(`package ${JSON.stringify(name)} not found`);
    return graph;
  }
}

export function provides({ graph, bundle }: Entry, { group, version, kind }: Api): boolean {
  return graph.apis?.[bundle.apisHash ?? ""]?.includes(`${group}/${version}/${kind}`) ?? false;
}

function entriesOf(graph: PackageGraph, channels: ChannelGraph[]): Entry[] {
  const bundles = new Map(graph.bundles.map((bundle) => [bundle.name, bundle]));
  return channels.flatMap((channel) =>
    channel.entries.toSorted(byName).flatMap((entry) => {
      const bundle = bundles.get(entry.name);
      return bundle ? { ...entry, graph, channel, bundle } : [];
    }),
  );
}

function bundleOf({ graph, channel, bundle, replaces, skips, skipRange }: Entry): Bundle {
  const properties = propertiesOf(bundle, graph.properties).map(([type, value]) => ({ type, value }));
  const apisOf = (wanted: string): Api[] =>
    properties.filter(({ type }) => type === wanted).map(({ value }) => gvkProperty(JSON.parse(value), "", []));
  return {
    csvName: bundle.name,
    packageName: graph.name,
    channelName: channel.name,
    bundlePath: bundle.image,
    providedApis: apisOf("olm.gvk"),
    requiredApis: apisOf("olm.gvk.required"),
    version: bundle.version,
    skipRange,
    dependencies: properties.flatMap(dependencyOf),
    properties,
    replaces,
    skips,
    deprecation: deprecationOf(graph, "olm.bundle", bundle.name),
  };
}

/** The older form of a requirement. */
function dependencyOf({ type, value }: Property): Property[] {
  if (type === "olm.gvk.required") return [{ type: "olm.gvk", value }];
  if (type !== "olm.package.required") return [];
  const { packageName, versionRange } = requiredPackageProperty(JSON.parse(value), "", []);
  return [{ type: "olm.package", value: canonicalJson({ packageName, version: versionRange }) }];
}

function deprecationOf({ deprecations }: PackageGraph, schema: string, name?: string): Bundle["deprecation"] {
  const found = deprecations.find((each) => each.schema === schema && each.name === name);
  return found && { message: found.message };
}
