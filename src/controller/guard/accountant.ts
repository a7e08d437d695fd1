import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "../../api/catalog.ts";
import { conditionOf, keptRevisions, OFFERED } from "../../api/status.ts";
import { type Account, accountOf, type KnownAccount } from "../../guard/account.ts";
import type { Feed, Offer } from "../../guard/offers.ts";
import type { V0Account } from "../../guard/v0/account.ts";
import type { Extension } from "../../plan/extension.ts";
import type { Ports } from "../reconciler.ts";

/** An item as it was and as it is. One of the two is missing when it came or went. */
export type Changed<T> = [before: T | undefined, after: T | undefined];

/** What differs between two accounts. `everything` is for one that could not be read, or can be again. */
export type AccountChange =
  | "everything"
  | {
      extensions: Changed<Extension>[];
      offers: Changed<Offer>[];
      feeds: Changed<Feed>[];
      /** `progress` has no bearing on what OLM v0 chooses. */
      v0?: "progress" | "inputs";
    };

/** Keeps the account of the cluster, and tells what has changed in it. Most status writes change nothing. */
export class Accountant {
  readonly #ports: Pick<Ports, "catalogs" | "installation">;
  readonly #listeners: ((change: AccountChange) => void)[] = [];
  /** By Catalog, all that the account reads of it. */
  readonly #inputs = new Map<string, string>();
  #account: Account = { kind: "absent" };
  #isOutdated = true;

  constructor(ports: Pick<Ports, "catalogs" | "installation">) {
    this.#ports = ports;
  }

  onChange(listener: (change: AccountChange) => void): void {
    this.#listeners.push(listener);
  }

  /** Listeners have heard of every change by the time that it returns. */
  current(): Account {
    const { catalogs, installation } = this.#ports;
    if (!this.#isOutdated || !installation) return this.#account;
    this.#isOutdated = false;
    const before = this.#account;
    this.#account = accountOf(catalogs.list(), installation.objects());
    const change = changeBetween(before, this.#account);
    if (change) for (const listener of this.#listeners) listener(change);
    return this.#account;
  }

  catalogChanged(name: string): void {
    if (!this.#ports.installation) return;
    const catalog = this.#ports.catalogs.get(name);
    const inputs = catalog && inputsOf(catalog);
    if (inputs !== undefined && inputs === this.#inputs.get(name)) return;
    if (inputs === undefined) this.#inputs.delete(name);
    else this.#inputs.set(name, inputs);
    this.changed();
  }

  changed(): void {
    this.#isOutdated = true;
    queueMicrotask(() => this.current());
  }
}

function inputsOf({ metadata, spec, status }: Catalog): string {
  const { uid, labels, ownerReferences, deletionTimestamp } = metadata;
  return JSON.stringify([
    [uid, labels, ownerReferences, deletionTimestamp, spec.olm, spec.catalogSource, spec.publish.policy],
    [status.revision?.digest, status.offering, conditionOf(status, OFFERED)?.reason],
    keptRevisions(status).map(({ digest, image, url }) => [digest, image, url]),
  ]);
}

function changeBetween(before: Account, after: Account): AccountChange | undefined {
  if (before.kind !== "known" || after.kind !== "known") {
    const [was, is] = [before, after].map((it) => (it.kind === "unreadable" ? it.why : it.kind));
    return was === is ? undefined : "everything";
  }
  const changed = <Key extends "extensions" | "offers" | "feeds">(key: Key): Changed<KnownAccount[Key][number]>[] =>
    changedItems<KnownAccount[Key][number]>(before[key], after[key]);
  const change = { extensions: changed("extensions"), offers: changed("offers"), feeds: changed("feeds") };
  const v0 = changeInV0(before.v0, after.v0);
  return v0 || Object.values(change).some(({ length }) => length > 0) ? { ...change, v0 } : undefined;
}

function changeInV0(...sides: [V0Account, V0Account]): "progress" | "inputs" | undefined {
  const differs = (view: (account: V0Account) => unknown): boolean =>
    !isDeepStrictEqual(view(sides[0]), view(sides[1]));
  if (!differs((account) => account)) return undefined;
  const inputs = (account: V0Account): unknown => ({
    ...account,
    namespaces: account.namespaces.map((it) => ({ ...it, progress: {} })),
  });
  return differs(inputs) ? "inputs" : "progress";
}

function changedItems<T extends { name: string }>(before: readonly T[], after: readonly T[]): Changed<T>[] {
  const [was, is] = [before, after].map((items) => new Map(items.map((item) => [item.name, item])));
  return [...new Set([...before, ...after].map(({ name }) => name))]
    .map((name): Changed<T> => [was?.get(name), is?.get(name)])
    .filter(([a, b]) => JSON.stringify(a) !== JSON.stringify(b));
}

/** Each item in each state that it has had. */
export function statesOf<T>(changes: Changed<T>[]): T[] {
  return changes.flat().filter((item) => item !== undefined);
}
