import { LRUCache } from "lru-cache";
import type { Catalog } from "../api/catalog.ts";
import { reportOf, shorten } from "../api/failure.ts";
import type { CatalogStatus, Revision } from "../api/status.ts";
import { harmsOf, summariseDiff } from "../fbc/diff/text.ts";
import type { RevisionId } from "../store/archive.ts";
import type { Revisions } from "./ports.ts";
import { bare, type Changes, type Hold, holdOf, nextServed, publish, trimHistory } from "./decide/publish.ts";

const COMPARISONS_KEPT = 1000;

export interface Served {
  status: CatalogStatus;
  /** Whether a copy of `status.revision` is at hand. */
  serving: boolean;
  /** The needed revisions of which no copy is left, the most needed first. */
  missing: Revision[];
}

/** Carries out the decisions of publish.ts against what the volumes really hold. */
export class Publisher {
  readonly #revisions: Revisions;
  readonly #comparisons = new LRUCache<string, Changes>({ max: COMPARISONS_KEPT });

  constructor(revisions: Revisions) {
    this.#revisions = revisions;
  }

  async settle(catalog: Catalog, before: CatalogStatus, request: string, now: number): Promise<Served> {
    const { spec } = catalog;
    let status = before;
    let changes = await this.#compare(catalog, status.revision, status.proposed);
    const next = nextServed(status, { spec, request, changes });
    const setback = next && (await this.#secure(catalog, next, next === status.proposed));
    if (next && !setback) {
      status = publish(status, next, (await this.#compare(catalog, status.revision, next))?.summary, now);
      changes = await this.#compare(catalog, status.revision, status.proposed);
    }

    const { proposed, revision } = status;
    const hold = proposed && (holdOf(proposed, status, { spec, request, changes }) ?? setback);
    status = {
      ...status,
      proposed: proposed && hold && { ...bare(proposed), ...hold, changes: changes?.summary },
      history: trimHistory(status.history, spec),
    };
    const serving = revision !== undefined && (await this.#has(catalog, revision));
    const missing = [];
    if (next && setback?.reason === "Restoring") missing.push(next);
    if (revision && !serving) missing.push(revision);
    if (missing.length === 0 && proposed && !(await this.#has(catalog, proposed))) missing.push(proposed);
    return { status, serving, missing };
  }

  /** A rollback does not wait for a second copy: the way back must stay open while a replica is ill. */
  async #secure(catalog: Catalog, revision: Revision, isNew: boolean): Promise<Hold | undefined> {
    if (!(await this.#has(catalog, revision))) {
      return { reason: "Restoring", message: `no copy of revision ${revision.digest} is left; unpacking it again` };
    }
    try {
      if (isNew) await this.#revisions.replicate(idOf(catalog, revision));
      return undefined;
    } catch (error) {
      return { reason: "ReplicationFailed", message: reportOf(error).message };
    }
  }

  #has(catalog: Catalog, revision: Revision): Promise<boolean> {
    return this.#revisions.obtain(idOf(catalog, revision));
  }

  async #compare(catalog: Catalog, from: Revision | undefined, to: Revision | undefined): Promise<Changes | undefined> {
    if (!from || !to || from.digest === to.digest) return undefined;
    const pair = `${from.digest} ${to.digest}`;
    const known = this.#comparisons.get(pair);
    if (known) return known;
    if (!(await this.#has(catalog, from)) || !(await this.#has(catalog, to))) return undefined;
    const diff = await this.#revisions.diff(idOf(catalog, from), idOf(catalog, to));
    const changes = { summary: shorten(summariseDiff(diff)), harms: harmsOf(diff) };
    this.#comparisons.set(pair, changes);
    return changes;
  }
}

export function idOf(
  { metadata }: Pick<Catalog, "metadata">,
  { digest, key }: Pick<Revision, "digest" | "key">,
): RevisionId {
  return { catalogUid: metadata.uid, digest, key };
}
