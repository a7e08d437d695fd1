import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { Logger } from "pino";
import type { Diff } from "../../api/content.ts";
import { codeOf, Failure, messageOf, reportOf } from "../../api/failure.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import type { Limits } from "../../fbc/limits.ts";
import type { Peer, Peers } from "../../ports/peers.ts";
import type { Copy, Revisions } from "../../ports/revisions.ts";
import { idsOf } from "../../store/format/contents.ts";
import { diffRevisions, graphsOf } from "../../store/read/graphs.ts";
import { MissingChunks } from "../../store/receive/bad-archive.ts";
import { parseDelivered } from "../../store/receive/receive.ts";
import { nameOf, type RevisionId } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import type { StoredRevision } from "../../store/read/stored-revision.ts";
import { askPeer } from "./peer-request.ts";

interface Parts {
  store: Store;
  peers?: Peers;
  limits: Limits;
  peerTimeoutMs: number;
  log: Logger;
}

/** `absent`: every replica has said that it has none. `unavailable`: one that may have it did not give it. */
export type FetchOutcome = "stored" | "absent" | "unavailable" | "diskFull";

/** The revisions of all replicas together. Bytes only ever move by a replica fetching them for itself. */
export class Copies implements Revisions {
  readonly #parts: Parts;
  readonly #fetches = new Map<string, Promise<FetchOutcome>>();
  readonly #closing = new AbortController();

  constructor(parts: Parts) {
    this.#parts = parts;
    setMaxListeners(0, this.#closing.signal);
  }

  async open(id: RevisionId): Promise<StoredRevision | undefined> {
    const { store } = this.#parts;
    return (await store.open(id)) ?? ((await this.fetch(id)) === "stored" ? store.open(id) : undefined);
  }

  async has(id: RevisionId): Promise<boolean> {
    return (await this.#parts.store.open(id)) !== undefined;
  }

  async obtain(id: RevisionId): Promise<Copy> {
    const outcome = (await this.has(id)) ? "stored" : await this.fetch(id);
    return outcome === "stored" ? "here" : outcome === "absent" ? "absent" : "unknown";
  }

  async graphs(id: RevisionId, packages?: ReadonlySet<string>): Promise<PackageGraph[]> {
    const graphs: PackageGraph[] = [];
    if (!(await this.#require(id)).has("graphs")) await this.#parts.store.rebuild(id);
    for await (const graph of graphsOf(await this.#require(id), packages)) graphs.push(graph);
    return graphs;
  }

  async image(id: RevisionId): Promise<string | undefined> {
    return (await this.#parts.store.open(id))?.image()?.manifest.digest;
  }

  /** Whether a fetch would bring nothing. Another zlib makes another image of the same records, and so another copy. */
  holds(id: RevisionId, image?: string): boolean {
    const { store } = this.#parts;
    const own = store.peek(id)?.image()?.manifest.digest;
    return store.has(id) && (!image || !own || own === image);
  }

  /** With `image`, only a copy that makes this image will do. Callers that want the same share one download. */
  fetch(id: RevisionId, image?: string): Promise<FetchOutcome> {
    const name = `${nameOf(id)} ${image}`;
    const fetch = this.#fetches.get(name) ?? this.#fetchFromAny(id, image).finally(() => this.#fetches.delete(name));
    this.#fetches.set(name, fetch);
    return fetch;
  }

  async replicate(id: RevisionId): Promise<void> {
    const ready = this.#peers().filter((peer) => peer.ready);
    if (ready.length === 0) return;
    await this.#require(id);
    const causes: string[] = [];
    for (const peer of ready) {
      const cause = await this.#haveFetch(peer, id);
      if (cause === undefined) return;
      causes.push(`${peer.name} ${cause}`);
    }
    throw new Failure(
      "ReplicationFailed",
      `no other replica took a copy of the revision: ${causes.sort().join("; ")}`,
      {
        retry: "withBackoff",
      },
    );
  }

  async diff(from: RevisionId, to: RevisionId): Promise<Diff | undefined> {
    const [before, after] = [await this.#require(from), await this.#require(to)];
    return before.has("graphs") && after.has("graphs") ? diffRevisions(before, after) : undefined;
  }

  onChange(listener: (catalogUid: string) => void): void {
    this.#parts.store.onChange(({ catalogUid }) => listener(catalogUid));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#fetches.values());
  }

  async #require(id: RevisionId): Promise<StoredRevision> {
    const revision = await this.open(id);
    if (revision) return revision;
    throw new Failure("ReplicationFailed", `no replica that can be reached holds revision ${id.digest}`, {
      retry: "withBackoff",
    });
  }

  async #fetchFromAny(id: RevisionId, image: string | undefined): Promise<FetchOutcome> {
    const { log } = this.#parts;
    let outcome: FetchOutcome = "absent";
    // A replica that is not ready may be shutting down with the only copy.
    for (const peer of this.#peers().toSorted((a, b) => Number(b.ready) - Number(a.ready))) {
      if (this.holds(id, image)) break;
      try {
        await this.#fetchFrom(peer, id, image);
      } catch (error) {
        log.warn({ ...id, peer: peer.name, cause: messageOf(error) }, "cannot fetch a revision from a replica");
        if (reportOf(error).reason === "StorageFull") return "diskFull";
        outcome = "unavailable";
      }
    }
    return this.holds(id, image) ? "stored" : outcome;
  }

  async #fetchFrom(peer: Peer, id: RevisionId, image: string | undefined): Promise<void> {
    const { store, limits, log } = this.#parts;
    // Two damaged copies may have all the chunks between them.
    const isDamaged = store.peek(id) !== undefined && !store.has(id);
    let response = await this.#ask(peer, "GET", `${nameOf(id)}${isDamaged ? "?damaged" : ""}`);
    try {
      if (response.statusCode === 404) return;
      const { files, image: offered } = parseDelivered(await text(requireOk(response)));
      if (image && offered !== image) return;
      const stored = store.of(id.catalogUid);
      await stored.verifyChunks();
      const lacking = idsOf(files).filter((chunk) => !stored.chunks.has(chunk));
      response = await this.#ask(peer, "POST", `${nameOf(id)}/chunks`, lacking);
      try {
        await store.receiveCopy(id, requireOk(response), {
          maxBytes: limits.unpackedBytes,
          replaces: image !== undefined,
        });
        log.info({ ...id, peer: peer.name }, "fetched a revision from a replica");
      } catch (error) {
        // A peer whose records are damaged too has no copy. One that lacks other chunks is about to rebuild them.
        const missing = new Set(error instanceof MissingChunks ? error.ids : []);
        if (!files.records.some(([chunk]) => missing.has(chunk))) throw error;
      }
    } finally {
      response.destroy();
    }
  }

  /** Gives why the peer has no copy, in words that stay the same between tries. */
  async #haveFetch(peer: Peer, id: RevisionId): Promise<string | undefined> {
    try {
      let status: number | undefined;
      do status = (await this.#ask(peer, "POST", nameOf(id))).resume().statusCode;
      while (status === 202);
      if (status === 200) return undefined;
      if (status === 507) return "has a full volume, which must be enlarged";
      return status === 502 ? "could not fetch it, and logs why" : `answered ${status}`;
    } catch (error) {
      this.#parts.log.warn({ ...id, peer: peer.name, cause: messageOf(error) }, "cannot reach a replica");
      return `cannot be reached (${codeOf(error) ?? "no answer"}), so check its pod and any NetworkPolicy`;
    }
  }

  #ask(peer: Peer, method: "GET" | "POST", route: string, chunks?: string[]): Promise<IncomingMessage> {
    const { peers, peerTimeoutMs } = this.#parts;
    if (!peers) throw new Error("there are no other replicas");
    const path = `/peers/revisions/${route}`;
    return askPeer({
      peers,
      peer,
      method,
      path,
      body: chunks && JSON.stringify(chunks),
      timeoutMs: peerTimeoutMs,
      signal: this.#closing.signal,
    });
  }

  #peers(): Peer[] {
    return this.#parts.peers?.list() ?? [];
  }
}

function requireOk(response: IncomingMessage): IncomingMessage {
  if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}`);
  return response;
}
