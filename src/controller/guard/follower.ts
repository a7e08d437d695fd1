import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import type { Rollout } from "../../api/status.ts";
import type { KnownAccount } from "../../guard/account.ts";
import { rolloutOf } from "../../guard/rollout.ts";
import { uses } from "../../guard/survey.ts";
import { stableJson } from "../../runtime/stable-json.ts";
import { WorkQueue } from "../../runtime/work-queue.ts";
import type { Ports } from "../reconciler.ts";
import { type AccountChange, type Accountant, statesOf } from "./accountant.ts";
import { placeReader } from "./read.ts";

const RETRY_MS = 10_000;

interface Following {
  uid: string;
  digest: string;
  rollout?: Rollout;
  /** Whether the account has changed since. */
  isOutdated: boolean;
  /** How often it has. */
  changes: number;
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
    accountant.onChange((change) => {
      const account = accountant.current();
      for (const [name, following] of this.#followed) {
        if (change !== "everything" && account.kind === "known" && !bearsOn(name, change, account)) continue;
        following.changes++;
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
    this.#followed.set(name, { uid, digest, isOutdated: true, changes: 0 });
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
    const { changes } = following;
    const rollout = await rolloutOf({ ...account, read: placeReader(this.#ports) }, listingOf(catalog));
    if (!rollout) return RETRY_MS;
    this.#accountant.current();
    Object.assign(following, { rollout, isOutdated: following.changes !== changes });
    if (following.isOutdated) this.#queue.add(name);
    else if (isNews(rollout, this.#ports.catalogs.get(name)?.status.rollout)) this.#requeue(name);
    return undefined;
  }
}

/** Whether an extension of that Catalog has changed, or a catalog that one of them uses. */
function bearsOn(name: string, change: Exclude<AccountChange, "everything">, account: KnownAccount): boolean {
  const feed = account.feeds.find((each) => each.name === name);
  const catalogs = [...statesOf(change.offers), ...statesOf(change.feeds)];
  if (!feed || catalogs.some((each) => each.name === name)) return true;
  return (
    statesOf(change.extensions).some((extension) => uses(extension, feed)) ||
    (catalogs.length > 0 && account.extensions.some((it) => uses(it, feed) && catalogs.some((each) => uses(it, each))))
  );
}

/** One that is finished may only have been waiting for OLM to have the revision. */
function isNews(rollout: Rollout, written: Rollout | undefined): boolean {
  return stableJson(rollout) !== stableJson(written ?? {}) || rollout.progressing + rollout.stuck === 0;
}
