import type { Logger } from "pino";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf, shorten } from "../../api/failure.ts";
import { conditionOf, OFFERED } from "../../api/status.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { MirrorState } from "../../ports/installation.ts";
import { WorkQueue } from "../../runtime/work-queue.ts";
import { Contests } from "../contests.ts";
import { WriteRefused } from "../ports.ts";
import { keyFor, nextWrite, type Observed, stateOf } from "./decide.ts";
import type { CatalogSources } from "./ports.ts";

const NOT_LISTED: MirrorState = {
  holds: false,
  reason: "Pending",
  message: "CatalogSources cannot be listed yet; if this lasts, check that OLM v0 is installed",
};

interface Options extends Pick<Observed, "namespace" | "globalNamespace" | "defaultReadAccess"> {
  catalogs: Catalogs;
  sources: CatalogSources;
  /** Called when `stateOf` may have a new answer for that Catalog. */
  onStateChange: (name: string) => void;
  now(): number;
  log: Logger;
}

/** Keeps a CatalogSource and a Service for each Catalog that asks for them, while this replica leads. */
export class CatalogSourceAdapter {
  readonly #options: Options;
  readonly #refusals = new Map<string, string>();
  readonly #contests: Contests;
  #queue: WorkQueue | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.#contests = new Contests({ ...options, onChange: (name) => options.onStateChange(name) });
    options.catalogs.onChange((name) => this.#queue?.add(name));
    options.sources.onChange(() => this.#changedAll());
  }

  /** Works until the signal aborts. */
  lead(signal: AbortSignal): void {
    const { log } = this.#options;
    this.#refusals.clear();
    this.#queue = new WorkQueue({
      work: (name) => this.#reconcile(name),
      onError: (name, error) => log.error({ catalog: name }, `cannot feed OLM v0, will try again: ${messageOf(error)}`),
      signal,
    });
    signal.addEventListener("abort", () => (this.#queue = undefined));
    this.#changedAll();
  }

  stateOf(catalog: Catalog): MirrorState {
    const observed = this.#observe(catalog);
    const catalogSource = keyFor(observed);
    if (this.#options.sources.synced()) return { ...stateOf(observed), catalogSource };
    // A restart alone must not change a status.
    const said = conditionOf(catalog.status, OFFERED);
    if (!said || said.reason === "AdapterDisabled") return { ...NOT_LISTED, catalogSource };
    return { ...said, holds: said.status === "True", digest: catalog.status.revision?.digest, catalogSource };
  }

  /** One write a reconcile: the change that it makes brings the next. */
  async #reconcile(name: string): Promise<number | undefined> {
    const { catalogs, sources, onStateChange } = this.#options;
    const catalog = catalogs.get(name);
    const write = catalog && sources.synced() ? nextWrite(this.#observe(catalog)) : undefined;
    try {
      const intent = write && [write.kind, "source" in write && write.source.spec];
      const delay = await this.#contests.run(name, write && { intent, send: () => sources.write(write) });
      if (this.#refusals.delete(name) && catalog) onStateChange(name);
      return delay;
    } catch (error) {
      // Only the first wording is kept, or one that varies would have a status written for ever.
      if (error instanceof WriteRefused && !this.#refusals.has(name)) {
        this.#refusals.set(name, shorten(error.message));
        onStateChange(name);
      }
      throw error;
    }
  }

  #observe(catalog: Catalog): Observed {
    const { sources } = this.#options;
    const { name } = catalog.metadata;
    return {
      ...this.#options,
      catalog,
      sources: sources.list(),
      hasService: sources.hasService(catalog),
      refusal: this.#refusals.get(name),
      isContested: this.#contests.has(name),
    };
  }

  #changedAll(): void {
    for (const { metadata, spec } of this.#options.catalogs.list()) {
      this.#queue?.add(metadata.name);
      if (spec.catalogSource) this.#options.onStateChange(metadata.name);
    }
  }
}
