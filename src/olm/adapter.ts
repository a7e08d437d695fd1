import type { Logger } from "pino";
import type { Catalog } from "../api/catalog.ts";
import { messageOf, shorten } from "../api/failure.ts";
import type { ReadAccess } from "../api/spec.ts";
import { conditionOf, OFFERED } from "../api/status.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import { type MirrorState } from "../ports/installation.ts";
import { WorkQueue } from "../runtime/work-queue.ts";
import { OWNER_ANNOTATION } from "./cluster-catalog.ts";
import { Contests } from "./contests.ts";
import { nextWrite } from "./decide.ts";
import { mirrorStateOf } from "./mirror.ts";
import { type Observed, type Olm, type Write, WriteRefused } from "./ports.ts";

const NOT_LISTED: MirrorState = {
  holds: false,
  reason: "Pending",
  message: "ClusterCatalogs cannot be listed yet; if this lasts, check that OLM v1 is installed",
};

const FOLLOWS = {
  type: "Normal",
  reason: "FollowsClusterCatalog",
  message: `the ClusterCatalog decides the ref, pollInterval, readAccess and olm, and they were set to match it; to decide them here, give it the annotation ${OWNER_ANNOTATION}=Catalog`,
} as const;

export interface AdapterOptions {
  catalogs: Catalogs;
  olm: Olm;
  defaultReadAccess?: ReadAccess;
  /** Called when `mirrorStateOf` may have a new answer for that Catalog. */
  onMirrorChange(name: string): void;
  now(): number;
  log: Logger;
}

/** Keeps each ClusterCatalog and the Catalog of its name in step, while this replica leads. */
export class OlmAdapter {
  readonly #options: AdapterOptions;
  readonly #refusals = new Map<string, string>();
  readonly #contests: Contests;
  #queue: WorkQueue | undefined;

  constructor(options: AdapterOptions) {
    this.#options = options;
    this.#contests = new Contests({ ...options, onChange: (name) => this.#changed(name) });
    options.catalogs.onChange((name) => this.#queue?.add(name));
    options.olm.onChange((name) => (name === undefined ? this.#changedAll() : this.#changed(name)));
  }

  /** Works until the signal aborts. Call it only once the Catalogs have their first list. */
  lead(signal: AbortSignal): void {
    const { log } = this.#options;
    this.#refusals.clear();
    this.#options.olm.lead(signal);
    this.#queue = new WorkQueue({
      work: (name) => this.#reconcile(name),
      onError: (name, error) =>
        log.error({ catalog: name }, `cannot adapt to OLM, will try again: ${messageOf(error)}`),
      signal,
    });
    signal.addEventListener("abort", () => (this.#queue = undefined));
    this.#changedAll();
  }

  /** For the reconciler, which is the only writer of a Catalog's status. */
  mirrorStateOf(catalog: Catalog): MirrorState {
    if (this.#options.olm.synced()) return mirrorStateOf(catalog, this.#observe(catalog.metadata.name));
    // A restart alone must not change a status.
    const said = conditionOf(catalog.status, OFFERED);
    if (!said || said.reason === "AdapterDisabled") return NOT_LISTED;
    return { ...said, holds: said.status === "True", digest: catalog.status.revision?.digest };
  }

  /** The refs by which catalogd may still pull from this Catalog. Undefined while that cannot be told. */
  mirroredRefs({ metadata }: Catalog): string[] | undefined {
    const { olm } = this.#options;
    if (!olm.synced() && !olm.isMissing()) return undefined;
    const { spec, status } = olm.get(metadata.name) ?? {};
    return [spec?.source.image?.ref, status?.resolvedSource?.image.ref].filter((ref) => ref !== undefined);
  }

  /** One write a reconcile: the change that it makes brings the next. */
  async #reconcile(name: string): Promise<number | undefined> {
    if (!this.#options.olm.synced()) return undefined;
    const write = nextWrite(this.#observe(name));
    try {
      const attempt = write && { intent: intentOf(write), send: () => this.#send(name, write) };
      const delay = await this.#contests.run(name, attempt);
      if (write?.kind !== "status" && this.#refusals.delete(name)) this.#changed(name);
      return delay;
    } catch (error) {
      // Only the first wording is kept, or one that varies would have a status written for ever.
      if (error instanceof WriteRefused && !this.#refusals.has(name)) {
        this.#refusals.set(name, shorten(error.message));
        this.#changed(name);
      }
      throw error;
    }
  }

  async #send(name: string, write: Write): Promise<boolean> {
    const { olm, catalogs, log } = this.#options;
    const isWritten = await olm.write(write);
    log.debug({ catalog: name, write: write.kind }, "adapted to OLM");
    if (write.kind === "updateCatalog" && !write.metadata) catalogs.emit(write.target, FOLLOWS);
    // Statuses come between the other writes, and would hide that those repeat.
    return isWritten && write.kind !== "status";
  }

  #observe(name: string): Observed {
    const { catalogs, olm, defaultReadAccess } = this.#options;
    return {
      catalog: catalogs.get(name),
      clusterCatalog: olm.get(name),
      handover: olm.handover(),
      defaultReadAccess,
      refusal: this.#refusals.get(name),
      isContested: this.#contests.has(name),
      now: this.#options.now(),
    };
  }

  #changed(name: string): void {
    this.#queue?.add(name);
    if (this.#options.catalogs.get(name)?.spec.olm) this.#options.onMirrorChange(name);
  }

  #changedAll(): void {
    const { catalogs, olm } = this.#options;
    for (const { metadata } of [...catalogs.list(), ...olm.list()]) this.#changed(metadata.name);
  }
}

function intentOf(write: Write): unknown {
  return "spec" in write ? [write.kind, write.spec, write.metadata?.labels] : write.kind;
}
