import type { Catalog } from "../api/catalog.ts";
import { durationMs } from "../api/fields.ts";
import { conditionOf } from "../api/status.ts";
import { stableJson } from "../runtime/stable-json.ts";
import type { Change } from "./changes.ts";

const POLL_MS = 250;
const MAX_CONFLICTS = 10;

export type Decide = (catalog: Catalog) => Change;

export interface Catalogs {
  get(name: string): Promise<Catalog>;
  /** Sends the merge patch with the Catalog's `resourceVersion`, and gives undefined for a conflict. */
  patch(catalog: Catalog, patch: Change["patch"]): Promise<Catalog | undefined>;
}

export interface Applied {
  change: Change;
  patched: Catalog;
}

/**
 * Makes the change that was decided from `read`. A conflict is most often a status write, so the patch is sent again,
 * but only while it leads from the same revision to the same one: that is the move whose impact was shown.
 */
export async function apply(catalogs: Catalogs, read: Catalog, decide: Decide): Promise<Applied> {
  const { name } = read.metadata;
  const shown = moveOf(read, decide(read));
  for (let catalog = read, tries = 0; tries < MAX_CONFLICTS; tries++) {
    const change = decide(catalog);
    if (moveOf(catalog, change) !== shown) break;
    const patched = await catalogs.patch(catalog, change.patch);
    if (patched) return { change, patched };
    catalog = await catalogs.get(name);
  }
  throw new Error(`catalog "${name}" changed meanwhile, so it was left as it is; look at it again`);
}

function moveOf({ metadata, status }: Catalog, { patch, serves }: Change): string {
  return stableJson([metadata.uid, patch, serves && [status.revision?.digest, serves]]);
}

/** Gives the Catalog once the change has taken effect. `onWait` hears of each new reason why it has not yet. */
export async function awaitOutcome(
  catalogs: Catalogs,
  { change, patched }: Applied,
  { timeout, onWait }: { timeout: string; onWait?: (message: string) => void },
): Promise<Catalog> {
  const { name, uid, generation } = patched.metadata;
  const deadline = performance.now() + durationMs(timeout);
  let told: string | undefined;
  for (let catalog = patched; ; catalog = await catalogs.get(name)) {
    if (catalog.metadata.uid !== uid || !change.stands(catalog)) {
      throw new Error(`something else undid the change to catalog "${name}"; if git manages it, use --dry-run`);
    }
    const outcome = catalog.status.observedGeneration >= generation ? change.outcome(catalog) : "waiting";
    if (outcome === "done") return catalog;
    if (outcome !== "waiting" && "failure" in outcome) throw new Error(outcome.failure);
    const reason = outcome === "waiting" ? undefined : outcome.waitingFor;
    if (performance.now() >= deadline) {
      const why = reason ?? standingOf(catalog);
      throw new Error(`the change is made, but has not taken effect after ${timeout}: ${why}`);
    }
    if (reason && reason !== told) onWait?.(reason);
    told = reason;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function standingOf({ metadata, status }: Catalog): string {
  const unmet = ["Ready", "Unpacked"].map((type) => conditionOf(status, type)).find((it) => it?.status === "False");
  const isCurrent = status.observedGeneration === metadata.generation;
  return (isCurrent && unmet?.message) || "the controller has not answered; check that it is running";
}
