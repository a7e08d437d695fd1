import { headsOf, type PackageGraph, propertiesOf } from "../../fbc/graph/graph.ts";
import { byBytes } from "../../fbc/order.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import { apisIn, type Bundle, Prevented, type Property, Unpredictable } from "./bundle.ts";
import { isRequirement, type Requirement } from "./requirement.ts";

export interface SourceTerms {
  /** `NAMESPACE/NAME` */
  name: string;
  priority: number;
  /** Whether every namespace sees it. */
  isGlobal: boolean;
}

export interface Channel {
  package: string;
  name: string;
  isDefault: boolean;
  entries: Bundle[];
}

/** A CatalogSource and its content. It remembers what it has worked out, since every namespace asks the same. */
export class Source {
  readonly terms: SourceTerms;
  /** Why its content is not known. */
  readonly unreadable: string | undefined;
  readonly #graphs: ReadonlyMap<string, PackageGraph>;
  readonly #channels = new Map<string, Channel[]>();
  readonly #chains = new Map<Channel, Bundle[]>();
  readonly #matches = new Map<string, Bundle[]>();

  constructor(terms: SourceTerms, content: readonly PackageGraph[] | { unreadable: string }) {
    this.terms = terms;
    this.unreadable = "unreadable" in content ? content.unreadable : undefined;
    this.#graphs = new Map("unreadable" in content ? [] : content.map((graph) => [graph.name, graph]));
  }

  graphOf(packageName: string): PackageGraph | undefined {
    return this.#graphs.get(packageName);
  }

  /** Whether some bundle of the package has a dependency, which may come from any catalog. */
  hasRequirements(packageName: string): boolean {
    return this.graphOf(packageName)?.properties?.some(([type]) => isRequirement({ type })) ?? false;
  }

  /** The default first, and then by name. */
  channelsOf(packageName: string): Channel[] {
    const channels = this.#channels.get(packageName) ?? this.#read(packageName);
    this.#channels.set(packageName, channels);
    return channels;
  }

  find(packageName: string, bundleName: string): Bundle | undefined {
    return this.channelsOf(packageName)
      .flatMap(({ entries }) => entries)
      .find(({ name }) => name === bundleName);
  }

  /** All that OLM chooses from, best first: the head and what it replaces in turn, less whatever is skipped. */
  chainOf(channel: Channel): Bundle[] {
    const chain = this.#chains.get(channel) ?? chainOf(channel);
    this.#chains.set(channel, chain);
    return chain;
  }

  /** Best first. `key` tells the requirement from all others. */
  matching(key: string, requirement: Requirement): Bundle[] {
    this.requireContent();
    const known = this.#matches.get(key);
    if (known) return known;
    const found = (requirement.package === undefined ? [...this.#graphs.keys()] : [requirement.package])
      .flatMap((name) => this.channelsOf(name))
      .filter(({ entries }) => entries.some((entry) => requirement.matches(entry)))
      .sort((a, b) => Number(b.isDefault) - Number(a.isDefault) || byBytes(a.package, b.package))
      .flatMap((channel) => this.chainOf(channel).filter((entry) => requirement.matches(entry)));
    this.#matches.set(key, found);
    return found;
  }

  requireContent(): void {
    const { unreadable, terms } = this;
    if (unreadable) throw new Unpredictable(`CatalogSource ${quote(terms.name)} cannot be read: ${unreadable}`);
  }

  #read(packageName: string): Channel[] {
    const graph = this.graphOf(packageName);
    if (!graph) return [];
    const parsed = (graph.properties ?? []).map(([type, json]): Property => ({ type, value: JSON.parse(json) }));
    const bundles = new Map(
      graph.bundles.map((bundle) => {
        const { name, version = "", image } = bundle;
        const properties = propertiesOf(bundle, parsed);
        return [name, { package: packageName, version, image, properties, apis: apisIn(properties) }];
      }),
    );
    return graph.channels
      .map(({ name, entries }): Channel => {
        const origin = { source: this.terms.name, channel: name };
        const known = entries.flatMap((entry) => {
          const bundle = bundles.get(entry.name);
          return bundle ? { ...entry, ...bundle, origin } : [];
        });
        return { package: packageName, name, isDefault: name === graph.defaultChannel, entries: known };
      })
      .filter(({ entries }) => entries.length > 0)
      .sort((a, b) => Number(b.isDefault) - Number(a.isDefault));
  }
}

export function namespaceOf(source: string): string {
  return source.slice(0, source.indexOf("/"));
}

export function nameOf(source: string): string {
  return source.slice(source.indexOf("/") + 1);
}

function chainOf({ package: packageName, name, entries }: Channel): Bundle[] {
  const subject = `channel ${quote(name)} of package ${quote(packageName)}`;
  const [head, ...others] = headsOf(entries);
  if (head === undefined) throw new Prevented(`${subject} has no head`);
  if (others.length > 0) throw new Prevented(`${subject} has several heads: ${firstFew([head, ...others].map(quote))}`);
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const passed = new Set<Bundle>();
  for (let at = byName.get(head); at; at = byName.get(at.replaces ?? "")) {
    if (passed.has(at)) throw new Prevented(`the replaces of ${subject} form a cycle at ${quote(at.name)}`);
    passed.add(at);
  }
  const skipped = new Set(entries.flatMap(({ skips = [] }) => skips));
  return [...passed].filter((entry) => !skipped.has(entry.name));
}
