import type { Logger } from "pino";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import { type ReadRecords, Snapshot } from "../../grpc/snapshot.ts";
import { pause } from "../../runtime/backoff.ts";
import { isDamage } from "../../store/disk/files.ts";
import { release } from "../../store/format/deflate.ts";
import { idOf, type RevisionId } from "../../store/format/revision-id.ts";
import { RecordIndex } from "../../store/read/record-index.ts";
import { type IndexEntry, Rebuilding, type StoredRevision } from "../../store/read/stored-revision.ts";
import type { Store } from "../../store/store.ts";
import type { Copies } from "../replication/copies.ts";

/** Half of what OLM allows for a snapshot. It drops a package in silence if the call for it fails. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 250;

export class Unavailable extends Error {}

/** Keeps each Catalog's served revision ready to answer. An earlier one lives on in the connections that have it. */
export class Snapshots {
  readonly #parts: { store: Store; copies: Copies; log: Logger };
  readonly #signal: AbortSignal;
  readonly #served = new Map<string, { digest: string; uid: string; snapshot: Promise<Snapshot> }>();

  constructor(parts: { store: Store; copies: Copies; log: Logger }, signal: AbortSignal) {
    this.#parts = parts;
    this.#signal = signal;
  }

  of(catalog: Catalog): Promise<Snapshot> {
    const { name, uid } = catalog.metadata;
    const { revision } = catalog.status;
    if (!revision) return Promise.reject(new Unavailable(`catalog "${name}" has nothing to serve yet`));
    const known = this.#served.get(name);
    if (known?.uid === uid && known.digest === revision.digest) return known.snapshot;
    const served = { uid, digest: revision.digest, snapshot: this.#load(idOf(catalog, revision)) };
    this.#served.set(name, served);
    served.snapshot.catch(() => this.#served.get(name) === served && this.forget(name));
    return served.snapshot;
  }

  forget(name: string): void {
    this.#served.delete(name);
  }

  async #load(id: RevisionId): Promise<Snapshot> {
    const graphs = await this.#patiently(id, () => this.#parts.copies.graphs(id));
    let index: RecordIndex | undefined;
    const find = (query: Parameters<ReadRecords>[0]): Promise<IndexEntry[]> =>
      this.#patiently(id, async (revision) => (index ??= await RecordIndex.load(revision)).find(query));
    const read = (entry: IndexEntry): Promise<object> => this.#patiently(id, (revision) => recordOf(revision, entry));
    return new Snapshot(graphs, async function* (query) {
      for (const entry of await find(query)) yield await read(entry);
    });
  }

  /** Opening a revision anew mends it, or finds another copy. */
  async #patiently<T>(id: RevisionId, read: (revision: StoredRevision) => Promise<T>): Promise<T> {
    const { store, copies, log } = this.#parts;
    for (const end = performance.now() + PATIENCE_MS; performance.now() < end && !this.#signal.aborted; ) {
      try {
        const revision = await copies.open(id);
        if (revision) return await read(revision);
      } catch (error) {
        if (error instanceof Rebuilding) await store.rebuild(id);
        else if (!isDamage(error)) log.warn({ ...id, cause: messageOf(error) }, "cannot read a revision for gRPC");
      }
      await pause(RETRY_MS, this.#signal);
    }
    throw new Unavailable(`revision ${id.digest} is being restored`);
  }
}

async function recordOf(revision: StoredRevision, entry: IndexEntry): Promise<object> {
  const content = revision.records([entry]);
  const whole = Buffer.isBuffer(content) ? content : Buffer.allocUnsafeSlow(entry.length);
  let end = 0;
  if (!Buffer.isBuffer(content)) for await (const chunk of content) end += chunk.copy(whole, end);
  const text = whole.toString();
  release(whole);
  return JSON.parse(text);
}
