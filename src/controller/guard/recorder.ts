import { listingOf } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import { remember } from "../../guard/remember.ts";
import { uses } from "../../guard/survey.ts";
import type { Extension } from "../../plan/extension.ts";
import { stableJson } from "../../runtime/stable-json.ts";
import type { Ports } from "../reconciler.ts";
import { WorkQueue } from "../../runtime/work-queue.ts";
import { type AccountChange, type Accountant, statesOf } from "./accountant.ts";
import { placeReader } from "./read.ts";

const RETRY_MS = 10_000;

/** Writes down each extension's bundles while a catalog still describes them, until the signal aborts. */
export function recordBundles(ports: Ports, accountant: Accountant, signal: AbortSignal): void {
  const { installation, catalogs, log } = ports;
  if (!installation) return;
  let due = new Set<string>();

  async function work(): Promise<number | undefined> {
    const account = accountant.current();
    const objects = installation?.objects();
    if (account.kind !== "known" || objects?.kind !== "listed") return undefined;
    const names = due;
    due = new Set();
    // Reading from catalogd may mean a whole catalog, so it is not done for an extension that no Catalog can reach.
    const extensions = account.extensions.filter(
      (it) => names.has(it.name) && (it.remembered || account.feeds.some((feed) => uses(it, feed))),
    );
    let isDone = false;
    try {
      const survey = { ...account, extensions, read: placeReader(ports) };
      const { memory, isComplete } = await remember(survey, catalogs.list().map(listingOf));
      const present = new Set(account.extensions.map(({ name }) => name));
      const kept = Object.entries(objects.memory).filter(([name]) => present.has(name) && !names.has(name));
      const whole = { ...Object.fromEntries(kept), ...memory };
      signal.throwIfAborted();
      if (stableJson(whole) !== stableJson(objects.memory)) await installation?.remember(whole);
      isDone = isComplete;
      return isDone ? undefined : RETRY_MS;
    } finally {
      if (!isDone) for (const name of names) due.add(name);
    }
  }

  const queue = new WorkQueue({
    work,
    onError: (_, error) => log.warn(`cannot record what is installed, will try again: ${messageOf(error)}`),
    signal,
  });
  accountant.onChange((change) => {
    const account = accountant.current();
    if (account.kind !== "known") return;
    for (const extension of account.extensions) if (isConcerned(extension, change)) due.add(extension.name);
    queue.add("memory");
  });
}

function isConcerned(extension: Extension, change: AccountChange): boolean {
  if (change === "everything" || change.extensions.some(([, after]) => after === extension)) return true;
  const newFeeds = change.feeds.filter(([before]) => !before);
  return [...statesOf(change.offers), ...statesOf(newFeeds)].some((offer) => uses(extension, offer));
}
