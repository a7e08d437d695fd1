// OLM v0's side of `plan` and `diff`, where manifests and SOURCEs stand for a cluster or a change to one.
import { isDeepStrictEqual } from "node:util";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { globalsOf, type SourceOffer, sourcesInFiles, type V0Account, type V0Cluster } from "../../guard/v0/account.ts";
import { type Namespace, namespacesOf } from "../../plan/v0/namespace.ts";
import { nameOf, Source } from "../../plan/v0/source.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import type { GateFlags } from "../flags/gate.ts";
import { UsageError } from "../usage-error.ts";

/** By name, the content of CatalogSources. */
export type Contents = ReadonlyMap<string, readonly PackageGraph[]>;

/** Each `--source NAME=` is the CatalogSource of that name, whether or not there is a manifest of it. */
export function sourcesOf(objects: V0Cluster, contents: Contents, { priority }: GateFlags): Source[] {
  const namespaces = namespacesOf(objects);
  const { termsOf, globalNamespace } = globalsOf(objects);
  const declared = sourcesInFiles(objects, namespaces);
  const named = namespaces.flatMap(({ subscriptions }) => subscriptions.map(({ source }) => source));
  const undeclared = [...contents.keys()]
    .filter((name) => !declared.some((terms) => nameOf(terms.name) === name))
    .map((name) => termsOf(named.find((key) => nameOf(key) === name) ?? `${globalNamespace}/${name}`, {}));
  return [...declared, ...undeclared].map((terms) => {
    const name = nameOf(terms.name);
    const content = contents.get(name) ?? { unreadable: `its content is not given; pass --source ${name}=SOURCE` };
    return new Source({ ...terms, priority: priority?.get(name) ?? terms.priority }, content);
  });
}

/** Which CatalogSource two SOURCEs are the old and the new content of. */
export function comparedSource({ subscriptions }: V0Cluster, { name, source }: GateFlags & { name?: string }): string {
  const open = [...new Set(subscriptions.map(({ spec }) => spec.source))].filter((each) => !source?.has(each));
  const [only, another] = open;
  if (name ?? (only && !another)) return name ?? only ?? "";
  const which = only
    ? `the Subscriptions name ${firstFew(open.map(quote))}`
    : "each Subscription's catalog has a --source";
  throw new UsageError(`${which}; say with --name which CatalogSource is compared`);
}

/** The cluster with the manifests' specs, and all that it knows of what runs. */
export function withManifests(account: V0Account, files: V0Cluster): V0Account {
  const namespaces = new Map(account.namespaces.map((namespace) => [namespace.name, namespace]));
  for (const given of namespacesOf(files)) {
    const live: Namespace = namespaces.get(given.name) ?? {
      name: given.name,
      subscriptions: [],
      csvs: [],
      progress: {},
    };
    const subscriptions = new Map(live.subscriptions.map((each) => [each.name, each]));
    for (const subscription of given.subscriptions) {
      const { installedCsv, currentCsv } = subscriptions.get(subscription.name) ?? {};
      subscriptions.set(subscription.name, { ...subscription, installedCsv, currentCsv });
    }
    const edited = { ...live, subscriptions: [...subscriptions.values()] };
    namespaces.set(given.name, isDeepStrictEqual(edited, live) ? live : edited);
  }
  const sources = new Map(account.sources.map((source) => [source.name, source]));
  const declared = files.sources.length > 0 ? sourcesInFiles(files, []) : [];
  for (const [index, terms] of declared.entries()) {
    const { image, address } = files.sources[index]?.spec ?? {};
    const live = sources.get(terms.name);
    const isOther = !live || ("origin" in live.content && live.content.origin !== (image ?? address));
    const unfetched: SourceOffer["content"] = {
      unreadable: "-f gives it content that has not been fetched; check it with diff, or with plan --source",
    };
    sources.set(terms.name, {
      ...terms,
      ...live,
      priority: terms.priority,
      ...(isOther ? { content: unfetched } : { content: live.content }),
    });
  }
  return { ...account, namespaces: [...namespaces.values()], sources: [...sources.values()] };
}

/** Each `NAMESPACE/NAME` that is new, or whose spec differs. */
export function editedSubscriptions(
  earlier: ReadonlyMap<string, Namespace>,
  namespaces: readonly Namespace[],
): Set<string> {
  return new Set(
    namespaces.flatMap(({ name, subscriptions }) =>
      subscriptions
        .filter((it) => !earlier.get(name)?.subscriptions.some((other) => isDeepStrictEqual(it, other)))
        .map((it) => `${name}/${it.name}`),
    ),
  );
}
