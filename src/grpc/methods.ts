import { isKnownSchema } from "../fbc/check/package.ts";
import { type Api, structOf } from "./messages.ts";
import { type Entry, NotFound, provides, type Snapshot } from "./snapshot.ts";

/** The fields of all requests together. Each has only its own. */
export type Request = Api & Record<"name" | "pkgName" | "channelName" | "csvName" | "schema" | "packageName", string>;

/** A Buffer is encoded already. */
export type Method = (
  snapshot: Snapshot,
  request: Request,
  isExperimental: boolean,
) => Iterable<object> | Promise<Iterable<object>> | AsyncIterable<object>;

export class InvalidArgument extends Error {}

const quoted = (text: string): string => JSON.stringify(text);

/** Each gives its replies. The errors are worded as opm's, which people search for. */
export const METHODS: Record<string, Method> = {
  ListPackages: (snapshot) => snapshot.packageNames.map((name) => ({ name })),
  GetPackage: (snapshot, { name }) => [snapshot.package(name)],
  ListBundles: (snapshot) => snapshot.listBundles(),

  async GetBundle(snapshot, { pkgName, channelName, csvName }) {
    const entry = snapshot.channel(pkgName, channelName).find(({ name }) => name === csvName);
    if (entry) return [await snapshot.bundle(entry)];
    throw new NotFound(
      `package ${quoted(pkgName)}, channel ${quoted(channelName)}, bundle ${quoted(csvName)} not found`,
    );
  },

  async GetBundleForChannel(snapshot, { pkgName, channelName }) {
    const head = snapshot.channel(pkgName, channelName).find(isHead);
    if (head) return [await snapshot.bundle(head)];
    throw new NotFound(`package ${quoted(pkgName)}, channel ${quoted(channelName)} has no head`);
  },

  async GetBundleThatReplaces(snapshot, { csvName, pkgName, channelName }) {
    if (!snapshot.packageNames.includes(pkgName)) throw new NotFound(`package ${pkgName} not found`);
    const entry = snapshot.channel(pkgName, channelName).find((each) => supersedes(each, csvName));
    if (entry) return [await snapshot.bundle(entry)];
    throw new NotFound(`no entry found for package ${quoted(pkgName)}, channel ${quoted(channelName)}`);
  },

  GetChannelEntriesThatReplace(snapshot, { csvName }) {
    const entries = snapshot.entries().filter((each) => supersedes(each, csvName));
    if (entries.length === 0) throw new NotFound(`no channel entries found that replace ${csvName}`);
    return entries.map((entry) => edgeOf(entry, entry.replaces));
  },

  GetChannelEntriesThatProvide: (snapshot, api) =>
    providers(snapshot.entries(), api).flatMap((entry) => edgesOf(entry, entry.skips)),

  GetLatestChannelEntriesThatProvide: (snapshot, api) =>
    providers(snapshot.entries().filter(isHead), api).flatMap((entry) => {
      const listed = entry.skips?.filter((skipped) => entry.channel.entries.some(({ name }) => name === skipped));
      return edgesOf(entry, listed);
    }),

  async GetDefaultBundleThatProvides(snapshot, api) {
    const heads = providers(snapshot.entries().filter(isHead), api);
    const entry = heads.find(({ graph, channel }) => channel.name === graph.defaultChannel);
    if (entry) return [await snapshot.bundle(entry)];
    throw new NotFound(`no entry found that provides ${described(api)}`);
  },

  async *ExperimentalListPackageCustomSchemas(snapshot, { schema, packageName }, isExperimental) {
    if (!isExperimental) return;
    if (!schema) throw new InvalidArgument("schema is required");
    if (isKnownSchema({ schema })) return;
    for await (const record of snapshot.records({ schema, package: packageName, name: "" })) {
      if (packageName || !("package" in record && record.package)) yield structOf(record);
    }
  },
};

function isHead({ name, channel }: Entry): boolean {
  return name === channel.head;
}

function supersedes({ replaces = "", skips = [] }: Entry, name: string): boolean {
  return replaces === name || skips.includes(name);
}

function providers(entries: Entry[], api: Api): Entry[] {
  const found = entries.filter((entry) => provides(entry, api));
  if (found.length === 0) throw new NotFound(`no channel entries found that provide ${described(api)}`);
  return found;
}

function described({ group, version, kind }: Api): string {
  return `group:${quoted(group)} version:${quoted(version)} kind:${quoted(kind)}`;
}

function edgesOf(entry: Entry, skips: string[] = []): object[] {
  return [entry.replaces, ...skips.filter((name) => name !== entry.replaces)].map((name) => edgeOf(entry, name));
}

function edgeOf({ graph, channel, name }: Entry, replaces: string | undefined): object {
  return { packageName: graph.name, channelName: channel.name, bundleName: name, replaces };
}
