import { type OlmCatalog, usedBy } from "./catalog.ts";
import type { Extension, KnownBundle } from "./extension.ts";
import { BundleIndex, describe } from "./known-bundles.ts";
import { type ExtensionPlan, planOf } from "./plan.ts";
import { type End, follow, type Pass, passOf, type Resolution } from "./resolve.ts";

/** OLM replaces one bundle with another, or applies anew what a catalog now says of the same. */
export interface Hop {
  from: KnownBundle;
  to: KnownBundle;
}

/** Where OLM may take an extension from some bundles. */
export interface Reach {
  hops: Hop[];
  /** For each way that it may end, the bundle that it set out from and the one that it stops on. */
  ends: { start: KnownBundle; reached: KnownBundle; end: End }[];
}

/** An extension under one set of catalogs: those before a change, or those after it. */
export class Side {
  readonly catalogs: readonly OlmCatalog[];
  readonly bundles: BundleIndex;
  readonly resolution: Resolution;
  readonly plan: ExtensionPlan;
  readonly #extension: Extension;
  readonly #pass: Pass;

  constructor(extension: Extension, catalogs: readonly OlmCatalog[]) {
    this.catalogs = catalogs;
    this.bundles = new BundleIndex(usedBy(extension, catalogs), extension.package);
    this.#extension = extension;
    this.#pass = passOf(extension, catalogs);
    this.resolution = follow(this.#pass, extension.installed);
    this.plan = planOf(extension, catalogs, this.resolution);
  }

  /** How the catalogs describe a bundle. No status says which one it came from, so OLM's own pick comes first. */
  describe(bundle: KnownBundle): KnownBundle | undefined {
    const next = this.#next(bundle);
    const found = this.bundles.find(bundle);
    const inCatalog = (name: string | undefined): KnownBundle | undefined =>
      found.find(({ catalog }) => catalog === name);
    return (
      ("pick" in next ? inCatalog(next.pick.catalog.name) : undefined) ??
      (bundle.catalog ? inCatalog(bundle.catalog) : (found.find(({ image }) => image === bundle.image) ?? found[0]))
    );
  }

  /** Each bundle is passed once, so that many starts on one long path cost no more than the path. */
  reach(starts: readonly KnownBundle[]): Reach {
    const { hops, ends }: Reach = { hops: [], ends: [] };
    const passed = new Set<string>();
    for (const start of starts) {
      const described = this.describe(start);
      if (described) hops.push({ from: start, to: described });
      for (let at = start; ; ) {
        const next = this.#next(at);
        if (next.kind !== "step") {
          ends.push({ start, reached: at, end: next });
          break;
        }
        const to = describe(next.pick);
        hops.push({ from: at, to });
        const key = `${to.catalog} ${to.name}`;
        if (passed.has(key)) break;
        passed.add(key);
        at = to;
      }
    }
    return { hops, ends };
  }

  /** Only an OLM that reports releases reads them. */
  #next(bundle: KnownBundle): ReturnType<Pass> {
    return this.#pass(this.#extension.installed?.release === undefined ? { ...bundle, release: undefined } : bundle);
  }
}
