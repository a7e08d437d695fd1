import { act } from "./act.ts";
import { decide } from "./decide/decide.ts";
import { observe } from "./observe.ts";
import type { Reconciler } from "./reconciler.ts";

/** Brings one Catalog closer to its spec. Gives the delay after which to requeue it, if any. */
export async function reconcile(name: string, reconciler: Reconciler): Promise<number | undefined> {
  const catalog = reconciler.catalogs.get(name);
  if (!catalog || catalog.metadata.deletionTimestamp) return forget(name, reconciler);

  const observed = await observe(catalog, reconciler);
  const decision = decide(observed);
  await act(decision, observed, reconciler);

  return decision.requeueAt === undefined ? undefined : decision.requeueAt - reconciler.now();
}

async function forget(name: string, { resolver, slots, replications, jobs, signal }: Reconciler): Promise<undefined> {
  resolver.forget(name);
  slots.leaveQueue(name);
  replications.delete(name);
  for (const job of jobs.list()) if (job.catalog.name === name && !signal.aborted) await jobs.remove(job);
}
