import type { Catalog } from "../api/catalog.ts";
import { reportOf } from "../api/failure.ts";
import type { CatalogStatus } from "../api/status.ts";
import { idOf } from "../store/revision-id.ts";
import type { Decision } from "./decide/decide.ts";
import type { Observed } from "./decide/observed.ts";
import { eventsBetween } from "./events.ts";
import type { Reconciler } from "./reconciler.ts";

/** Carries out the actions in order. It stops when what was observed proves out of date, which brings another reconcile. */
export async function act(
  { status, actions }: Decision,
  { catalog, request }: Observed,
  reconciler: Reconciler,
): Promise<void> {
  const { resolver, revisions, slots, jobs, signal } = reconciler;
  const { name } = catalog.metadata;
  if (!actions.some(({ kind }) => kind === "takeSlot" || kind === "waitForSlot")) slots.leaveQueue(name);
  for (const action of actions) {
    signal.throwIfAborted();
    switch (action.kind) {
      case "resolve":
        void resolver.resolve(catalog, request);
        break;
      case "replicate": {
        const failure = await revisions.replicate(idOf(catalog, action.revision)).then(() => undefined, reportOf);
        reconciler.replications.set(name, { ...action.revision, failure });
        return reconciler.requeue(name);
      }
      case "takeSlot":
      case "waitForSlot":
        // Another Catalog may have taken a slot, or left one, since they were counted.
        if (slots.take(name) !== (action.kind === "takeSlot")) return reconciler.requeue(name);
        break;
      case "writeStatus":
        if (!(await writeStatus(catalog, status, reconciler))) return;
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
