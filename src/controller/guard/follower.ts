import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import type { Rollout } from "../../api/status.ts";
import { rolloutOf } from "../../guard/rollout.ts";
import { stableJson } from "../../runtime/stable-json.ts";
import { WorkQueue } from "../../runtime/work-queue.ts";
import type { Ports } from "../reconciler.ts";
import type { Accountant } from "./accountant.ts";
import { placeReader } from "./read.ts";

const RETRY_MS = 10_000;

interface Following {
  uid: string;
  digest: string;
  rollout?: Rollout;
  /** Whether the account has changed since. */
  isOutdated: boolean;
}

/** Works out in the background how each unfinished rollout stands. */
export class Follower {
  readonly #ports: Ports;
  readonly #accountant: Accountant;
  readonly #requeue: (name: string) => void;
  readonly #queue: WorkQueue;
  readonly #followed = new Map<string, Following>();

  constructor(ports: Ports, accountant: Accountant, requeue: (name: string) => void, signal: AbortSignal) {
    this.#ports = ports;
    this.#accountant = accountant;
    this.#requeue = requeue;
    this.#queue = new WorkQueue({
      work: (name) => this.#work(name),
      onError: (name, error) => ports.log.error({ catalog: name }, `cannot follow a rollout: ${messageOf(error)}`),
      signal,
    });
    accountant.onChange(() => {
      for (const [name, following] of this.#followed) {
        following.isOutdated = true;
        this.#queue.add(name);
      }
    });
  }

  /** Undefined unless it is current. */
  stateOf({ metadata }: Catalog): Rollout | undefined {
    this.#accountant.current();
    const { uid, rollout, isOutdated } = this.#followed.get(metadata.name) ?? {};
    return uid === metadata.uid && !isOutdated ? rollout : undefined;
  }

  /** Without a digest it stops. */
  follow({ name, uid }: Pick<Catalog["metadata"], "name" | "uid">, digest: string | undefined): void {
    if (!digest) return this.forget(name);
    const known = this.#followed.get(name);
    if (known?.uid === uid && known.digest === digest) return;
    this.#followed.set(name, { uid, digest, isOutdated: true });
    this.#queue.add(name);
  }

  forget(name: string): void {
    this.#followed.delete(name);
  }

  async #work(name: string): Promise<number | undefined> {
    const account = this.#accountant.current();
    const [following, catalog] = [this.#followed.get(name), this.#ports.catalogs.get(name)];
    if (!following || account.kind !== "known") return undefined;
    if (catalog?.status.revision?.digest !== following.digest) return RETRY_MS;
    const rollout = await rolloutOf({ ...account, read: placeReader(this.#ports) }, listingOf(catalog));
    if (!rollout) return RETRY_MS;
    Object.assign(following, { rollout, isOutdated: this.#accountant.current() !== account });
    if (following.isOutdated) this.#queue.add(name);
    else if (isNews(rollout, this.#ports.catalogs.get(name)?.status.rollout)) this.#requeue(name);
    return undefined;
  }
}

/** One that is finished may only have been waiting for OLM to have the revision. */
function isNews(rollout: Rollout, written: Rollout | undefined): boolean {
  return stableJson(rollout) !== stableJson(written ?? {}) || rollout.progressing + rollout.stuck === 0;
}
