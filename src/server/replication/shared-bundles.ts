import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import type { Logger } from "pino";
import * as z from "zod";
import { messageOf } from "../../api/failure.ts";
import type { BundleFacts } from "../../bundle/facts.ts";
import type { Bundles } from "../../ports/bundles.ts";
import type { Peers } from "../../ports/peers.ts";
import type { BundleCache } from "../../store/bundles/cache.ts";
import { factsIn, factsName, type Pull, pullName, pullOf } from "../../store/bundles/entries.ts";
import { packTar, type TarEntry } from "../../store/format/tar.ts";
import type { Store } from "../../store/store.ts";
import { HttpError } from "../http/http-error.ts";
import { sendChunks } from "../http/respond.ts";
import { askPeer } from "./peer-request.ts";

interface Parts {
  store: Store;
  peers?: Peers;
  peerTimeoutMs: number;
  log: Logger;
}

/** The bundle cache, filled from the other replicas' when it lacks something. */
export class SharedBundles implements Bundles {
  readonly #parts: Parts;
  readonly #cache: BundleCache;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#cache = parts.store.bundles;
  }

  async pulls(catalogUid: string, revision: string, keys: string[]): Promise<Map<string, Pull>> {
    let pulls = await this.#held(catalogUid, revision, keys);
    // A peer may have taken the upload of a later try.
    const open = keys.filter((key) => !("digest" in (pulls.get(key) ?? {})));
    const names = open.flatMap((key) => [pullName(key, revision), pullName(key, undefined)]);
    if (await this.#fetch(catalogUid, names)) pulls = await this.#held(catalogUid, revision, keys);
    const lacking = (): [key: string, name: string][] =>
      [...pulls].flatMap(([key, pull]) =>
        "digest" in pull && !this.#cache.has(catalogUid, factsName(pull.digest)) ? [[key, factsName(pull.digest)]] : [],
      );
    await this.#fetch(catalogUid, [...new Map(lacking()).values()]);
    for (const [key] of lacking()) pulls.delete(key);
    return pulls;
  }

  async facts(catalogUid: string, digest: string): Promise<BundleFacts | undefined> {
    const data = await this.#cache.read(catalogUid, factsName(digest));
    const facts = data && (await factsIn(data));
    if (!facts) this.#cache.remove(catalogUid, factsName(digest));
    return facts;
  }

  onChange(listener: (catalogUid: string) => void): void {
    this.#cache.onChange(listener);
  }

  /** Gives a replica a tar of those of the entries that it names and this one has. */
  async answerPeer(response: ServerResponse, catalogUid: string): Promise<void> {
    const names = z.array(z.string()).safeParse(await json(response.req)).data;
    if (!names) throw new HttpError(400, "the body must be a list of names");
    const cache = this.#cache;
    async function* entries(wanted: string[]): AsyncGenerator<TarEntry> {
      for (const name of wanted) {
        const data = await cache.read(catalogUid, name);
        if (data) yield [name, data];
      }
    }
    const headers = { "content-type": "application/x-tar", "cache-control": "no-store" };
    await sendChunks(response, 200, headers, packTar(entries(names)));
  }

  async #held(catalogUid: string, revision: string, keys: string[]): Promise<Map<string, Pull>> {
    const pulls = new Map<string, Pull>();
    for (const key of keys) {
      for (const scope of [revision, undefined]) {
        const data = await this.#cache.read(catalogUid, pullName(key, scope));
        const pull = data && pullOf(data);
        if (pull && pull.at >= (pulls.get(key)?.at ?? 0)) pulls.set(key, pull);
      }
    }
    return pulls;
  }

  /** Gives whether it asked anyone. */
  async #fetch(catalogUid: string, names: string[]): Promise<boolean> {
    const { peers, peerTimeoutMs: timeoutMs, log } = this.#parts;
    if (!peers || names.length === 0) return false;
    const ready = peers.list().filter((peer) => peer.ready);
    const request = { peers, method: "POST", path: `/peers/bundles/${catalogUid}`, timeoutMs } as const;
    for (const peer of ready) {
      try {
        const response = await askPeer({ ...request, peer, body: JSON.stringify(names) });
        if (response.statusCode !== 200) throw new Error(`it answered ${response.resume().statusCode}`);
        await this.#cache.receive(catalogUid, response).finally(() => response.destroy());
      } catch (error) {
        log.warn({ peer: peer.name, cause: messageOf(error) }, "cannot ask a replica for bundles");
      }
    }
    return ready.length > 0;
  }
}
