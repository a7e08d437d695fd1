import { act } from "./act.ts";
import { decide } from "./decide/decide.ts";
import { observe } from "./observe.ts";
import type { Reconciler } from "./reconciler.ts";

/** Brings one Catalog closer to its spec. Gives the delay after which to requeue it, if any. */
export async function reconcile(name: string, reconciler: Reconciler): Promise<number | undefined> {
  const catalog = reconciler.catalogs.get(name);
  if (!catalog || catalog.metadata.deletionTimestamp) return forget(name, reconciler);

  const observed = await observe(catalog, reconciler);
  const requeueAt = await act(decide(observed), observed, reconciler);
  return requeueAt === undefined ? undefined : requeueAt - reconciler.now();
}

async function forget(
  name: string,
  { resolver, slots, assessor, follower, transfers, jobs, signal }: Reconciler,
): Promise<undefined> {
  resolver.forget(name);
  slots.leaveQueue(name);
  assessor.forget(name);
  follower.forget(name);
  transfers.forget(name);
  for (const job of jobs.list()) if (job.catalog.name === name && !signal.aborted) await jobs.remove(job);
}
