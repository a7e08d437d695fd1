import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";
import type { Decision } from "./decide/decide.ts";
import type { Observed } from "./decide/observed.ts";
import { eventsBetween } from "./events.ts";
import type { Reconciler } from "./reconciler.ts";

const TURN_RETRY_MS = 1000;

/**
 * Carries out the actions in order, and gives the time at which to reconcile again, if any.
 * It stops when what was observed proves out of date.
 */
export async function act(
  { status, actions, requeueAt }: Decision,
  observed: Observed,
  reconciler: Reconciler,
): Promise<number | undefined> {
  const { catalog, request } = observed;
  const { resolver, assessor, transfers, slots, jobs, signal } = reconciler;
  const { name } = catalog.metadata;
  if (!actions.some(({ kind }) => kind === "takeSlot" || kind === "waitForSlot")) slots.leaveQueue(name);
  for (const action of actions) {
    signal.throwIfAborted();
    switch (action.kind) {
      case "resolve":
        void resolver.resolve(catalog, request);
        break;
      case "assess":
        assessor.assess(catalog, action.revisions);
        break;
      case "follow":
        reconciler.follower.follow(catalog.metadata, action.digest);
        break;
      case "fetchCopy":
        transfers.fetch(catalog, action.revision);
        break;
      case "replicate":
        transfers.replicate(catalog, action.revision);
        break;
      case "forgetTransfers":
        transfers.forget(name, observed.transferred);
        break;
      case "takeSlot":
      case "waitForSlot":
        // Another Catalog may have taken a slot, or left one, since they were counted.
        if (slots.take(name) === (action.kind === "takeSlot")) break;
        reconciler.requeue(name);
        return requeueAt;
      case "writeStatus":
        if (!(await writeStatus(catalog, status, reconciler))) return requeueAt;
        break;
      case "publishToOlm":
        if (!(await publishInTurn(status, action.isByVerdict, observed, reconciler)))
          return reconciler.now() + TURN_RETRY_MS;
        break;
      case "forgetResolution":
        resolver.forget(name);
        break;
      case "removeJob":
        await jobs.remove(action.job);
        break;
      case "startJob":
        await jobs.start(action.task);
    }
  }
  return requeueAt;
}

/** Another Catalog may have published since this one was judged. A pin or an approval needs no verdict, and never waits. */
function publishInTurn(
  status: CatalogStatus,
  isByVerdict: boolean,
  { catalog, assessed }: Observed,
  reconciler: Reconciler,
): Promise<boolean> {
  const { publications, assessor, signal } = reconciler;
  const { name } = catalog.metadata;
  return publications.inTurn(catalog, async () => {
    signal.throwIfAborted();
    const isOutdated = isByVerdict && (!assessor.holds(name, assessed) || publications.isInDoubt(name));
    return !isOutdated && writeStatus(catalog, status, reconciler);
  });
}

async function writeStatus(catalog: Catalog, status: CatalogStatus, reconciler: Reconciler): Promise<boolean> {
  if (!(await reconciler.catalogs.writeStatus(catalog, status))) return false;
  const { name } = catalog.metadata;
  for (const event of eventsBetween(catalog.status, status)) {
    reconciler.log[event.type === "Warning" ? "warn" : "info"]({ catalog: name, reason: event.reason }, event.message);
    reconciler.catalogs.emit(catalog, event);
  }
  reconciler.onWritten(name, catalog.status, status);
  return true;
}
