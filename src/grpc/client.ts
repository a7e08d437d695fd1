// Reads another CatalogSource as catalog-operator does.
import { Client, credentials, status } from "@grpc/grpc-js";
import { hashOf } from "../fbc/check/hash.ts";
import { type JsonProperty, type PackageGraph, PropertyTable } from "../fbc/graph/graph.ts";
import { byName } from "../fbc/order.ts";
import { type Bundle, decode, encode, type Package } from "./messages.ts";

/** As long as OLM allows. */
const TIMEOUT_MS = 60_000;
/** The largest public catalog sends a few megabytes. */
const MAX_BYTES = 32 * 2 ** 20;

const same = (bytes: Buffer): Buffer => bytes;

export async function graphsOfCatalogSource(address: string, signal: AbortSignal): Promise<PackageGraph[]> {
  // Whoever may write a CatalogSource chooses the address, which must not name a socket on this machine.
  const client = new Client(`dns:///${address}`, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  const deadline = Date.now() + TIMEOUT_MS;
  let bytes = 0;
  async function* call<T>(method: string, request: Buffer, reply: string): AsyncGenerator<T> {
    const stream = client.makeServerStreamRequest(`/api.Registry/${method}`, same, same, request, { deadline });
    const cancel = (): void => stream.cancel();
    signal.addEventListener("abort", cancel);
    try {
      for await (const message of stream as AsyncIterable<Buffer>) {
        if ((bytes += message.length) > MAX_BYTES) throw new Error(`it sends more than ${MAX_BYTES / 2 ** 20} MiB`);
        yield decode<T>(reply, message);
      }
    } finally {
      signal.removeEventListener("abort", cancel);
      stream.on("error", () => {}).cancel();
    }
  }
  try {
    const packages = new Map<string, PackageBuilder>();
    for await (const bundle of call<Bundle>("ListBundles", Buffer.alloc(0), "api.Bundle")) {
      const builder = packages.get(bundle.packageName) ?? new PackageBuilder();
      packages.set(bundle.packageName, builder);
      builder.add(bundle);
    }
    const graphs: PackageGraph[] = [];
    for (const [name, builder] of packages) {
      const request = encode("api.GetPackageRequest", { name });
      for await (const found of call<Package>("GetPackage", request, "api.Package")) graphs.push(builder.graph(found));
    }
    return graphs.sort(byName);
  } catch (cause) {
    // The words must stay the same between tries, since they go into a status.
    const code = cause instanceof Error && "code" in cause ? status[Number(cause.code)] : undefined;
    throw code ? new Error(`gRPC says ${code}`, { cause }) : cause;
  } finally {
    client.close();
  }
}

class PackageBuilder {
  readonly #table = new PropertyTable();
  readonly #bundles = new Map<string, PackageGraph["bundles"][number]>();
  readonly #channels = new Map<string, PackageGraph["channels"][number]["entries"]>();

  add(bundle: Bundle): void {
    const { csvName: name, channelName, version, bundlePath, replaces, skips, skipRange } = bundle;
    const properties = propertiesOf(bundle);
    const hash = hashOf(JSON.stringify([version, bundlePath, properties]));
    this.#bundles.set(name, {
      name,
      hash,
      version,
      image: bundlePath || undefined,
      properties: this.#table.add(properties),
    });
    const entries = this.#channels.get(channelName) ?? [];
    this.#channels.set(channelName, entries);
    entries.push({ name, replaces: replaces || undefined, skips, skipRange: skipRange || undefined });
  }

  graph({ name, defaultChannelName: defaultChannel = "" }: Package): PackageGraph {
    const channels = [...this.#channels].map(([channel, entries]) => ({
      name: channel,
      hash: hashOf(JSON.stringify(entries)),
      entries,
    }));
    return {
      name,
      hash: hashOf(defaultChannel),
      defaultChannel,
      channels: channels.sort(byName),
      bundles: [...this.#bundles.values()].sort(byName),
      deprecations: [],
      properties: this.#table.properties,
    };
  }
}

/** A catalog that is served from SQLite has its requirements only in the older fields. */
function propertiesOf({ properties, dependencies, providedApis, requiredApis }: Bundle): JsonProperty[] {
  const listed = (type: string, apis: Bundle["providedApis"]): JsonProperty[] =>
    apis.map(({ group, kind, version }) => [type, JSON.stringify({ group, kind, version })]);
  const own = properties.map(({ type, value }): JsonProperty => [type, JSON.stringify(JSON.parse(value))]);
  const required = dependencies.map(({ type, value }): JsonProperty => {
    const { packageName, version, group, kind, label } = JSON.parse(value);
    if (type === "olm.package") return ["olm.package.required", JSON.stringify({ packageName, versionRange: version })];
    if (type === "olm.gvk") return ["olm.gvk.required", JSON.stringify({ group, kind, version })];
    return type === "olm.label" ? ["olm.label.required", JSON.stringify({ label })] : [type, value];
  });
  const all = [
    ...(own.length > 0 ? own : listed("olm.gvk", providedApis)),
    ...(required.length > 0 ? required : listed("olm.gvk.required", requiredApis)),
  ];
  return [...new Map(all.map((property) => [property.join(" "), property])).values()];
}
