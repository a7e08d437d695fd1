import type { Catalog } from "../api/catalog.ts";
import { type FailureReport, reportOf } from "../api/failure.ts";
import type { Copy, Revisions } from "../ports/revisions.ts";
import { idOf } from "../store/format/revision-id.ts";
import { copyKey, type RevisionName } from "./decide/observed.ts";

/** How the transfers of one Catalog's revisions have ended, by `copyKey`. */
export interface Transferred {
  /** From other replicas to this one. */
  fetches: Map<string, Exclude<Copy, "here">>;
  /** From this replica to another. */
  replications: Map<string, { failure?: FailureReport }>;
}

/** Copies revisions between replicas in the background, so that no reconcile waits for a peer. */
export class Transfers {
  readonly #revisions: Revisions;
  readonly #requeue: (name: string) => void;
  readonly #running = new Set<string>();
  readonly #ended = new Map<string, Transferred>();

  constructor(revisions: Revisions, requeue: (name: string) => void) {
    this.#revisions = revisions;
    this.#requeue = requeue;
  }

  stateOf(name: string): Transferred {
    const { fetches, replications } = this.#ended.get(name) ?? {};
    return { fetches: new Map(fetches), replications: new Map(replications) };
  }

  fetch(catalog: Catalog, revision: RevisionName): void {
    void this.#run("fetch", catalog, revision, async (record) => {
      const copy = await this.#revisions.obtain(idOf(catalog, revision)).catch(() => "unknown");
      record().fetches.set(copyKey(revision), copy === "absent" ? copy : "unknown");
    });
  }

  replicate(catalog: Catalog, revision: RevisionName): void {
    void this.#run("replicate", catalog, revision, async (record) => {
      const failure = await this.#revisions.replicate(idOf(catalog, revision)).then(() => undefined, reportOf);
      record().replications.set(copyKey(revision), { failure });
    });
  }

  /** An outcome serves one decision, since replicas come and go. Without `used`, all of that Catalog are dropped. */
  forget(name: string, used?: Transferred): void {
    const ended = this.#ended.get(name);
    for (const key of used?.fetches.keys() ?? []) ended?.fetches.delete(key);
    for (const key of used?.replications.keys() ?? []) ended?.replications.delete(key);
    if (!used || (ended?.fetches.size === 0 && ended.replications.size === 0)) this.#ended.delete(name);
  }

  async #run(
    kind: string,
    { metadata: { name, uid } }: Catalog,
    revision: RevisionName,
    work: (record: () => Transferred) => Promise<void>,
  ): Promise<void> {
    const key = `${kind} ${uid} ${copyKey(revision)}`;
    if (this.#running.has(key)) return;
    this.#running.add(key);
    await work(() => {
      const ended = this.stateOf(name);
      this.#ended.set(name, ended);
      return ended;
    });
    this.#running.delete(key);
    this.#requeue(name);
  }
}
