import type { Logger } from "pino";
import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";
import { type Address, withAddresses } from "./decide/addresses.ts";
import { CatalogJobs, type JobParts } from "./catalog-jobs.ts";
import { type Offer, withConditions } from "./decide/conditions.ts";
import { eventsBetween } from "./events.ts";
import { decideFetch } from "./decide/fetch.ts";
import { stableJson } from "../runtime/hash.ts";
import type { Catalogs, JobOrder } from "./ports.ts";
import { dropsPinned } from "./decide/publish.ts";
import type { Publisher } from "./publisher.ts";
import { requestOf } from "./resolve/request.ts";
import type { Resolver } from "./resolve/resolver.ts";
import { decideRestore, restoreDueAt } from "./decide/restore.ts";
import { earliest } from "./schedule.ts";

const REPLICATION_RETRY_MS = 5000;

export interface Reconciler extends JobParts {
  catalogs: Catalogs;
  resolver: Resolver;
  publisher: Publisher;
  address(): Address;
  offerOf?(catalog: Catalog): Offer | undefined;
  onWritten(name: string, before: CatalogStatus, after: CatalogStatus): void;
  now(): number;
  log: Logger;
  /** Aborted when this replica may no longer write. */
  signal: AbortSignal;
}

interface Plan {
  status: CatalogStatus;
  start: JobOrder[];
  dueAt: number | undefined;
}

/** Observes one Catalog, decides, writes the status and only then acts on Jobs. Gives the delay until its next turn. */
export async function reconcile(name: string, reconciler: Reconciler): Promise<number | undefined> {
  const { catalogs, resolver, slots } = reconciler;
  const catalog = catalogs.get(name);
  if (!catalog || catalog.metadata.deletionTimestamp) {
    resolver.forget(name);
    slots.leaveQueue(name);
    await removeJobs(name, [], reconciler);
    return undefined;
  }
  try {
    const { status, start, dueAt } = await plan(catalog, reconciler);
    // On a conflict the newer version is on its way, and brings another turn.
    if (!(await write(catalog, status, reconciler))) return undefined;
    if (catalog.status.resolution && !status.resolution) resolver.forget(name);
    await removeJobs(name, [status.attempt?.job, status.restore?.job], reconciler);
    for (const order of start) {
      reconciler.signal.throwIfAborted();
      await reconciler.jobs.start(order);
    }
    return dueAt === undefined ? undefined : dueAt - reconciler.now();
  } finally {
    slots.release(name);
  }
}

async function plan(catalog: Catalog, reconciler: Reconciler): Promise<Plan> {
  const { sources, resolver, publisher } = reconciler;
  const { spec, metadata, status: before } = catalog;
  const request = await requestOf(catalog, reconciler.references, sources);
  const { resolved, dueAt: lookAt } = resolver.look(catalog, request);
  const now = reconciler.now();
  const jobs = new CatalogJobs(catalog, reconciler);
  const unpackFacts = await jobs.observe("unpack", before.attempt, now);
  const restoreFacts = await jobs.observe("restore", before.restore, now);

  const suspended = spec.suspend ?? false;
  const fetched = decideFetch(before, {
    ...unpackFacts,
    request,
    resolved,
    suspended,
    identity: (exact) => sources.identity(exact),
  });
  const { lastHandledRefresh } = fetched;
  // What was fetched waits for a later turn, once the pinned revision has left the one place for a proposal.
  const taken = dropsPinned(before, fetched, spec) ? { ...before, lastHandledRefresh } : fetched;
  const { status: settled, serving, missing } = await publisher.settle(catalog, taken, request.hash, now);
  const refreshed = lastHandledRefresh !== before.lastHandledRefresh;
  const edited = metadata.generation !== before.observedGeneration;
  const status = decideRestore(settled, missing, { ...restoreFacts, retryBy: now, refreshed, edited });

  const restore = jobs.pursue("restore", status.restore);
  const unpack = jobs.pursue("unpack", status.attempt);
  if (restore !== "queued" && unpack !== "queued") reconciler.slots.leaveQueue(metadata.name);

  const source = status.attempt ? sources.describe(status.attempt.resolvedSource) : "";
  const offer = reconciler.offerOf?.(catalog);
  const facts = { spec, generation: metadata.generation, request, serving, unpack, restore, source, offer, now };
  const replicateAt = status.proposed?.reason === "ReplicationFailed" ? now + REPLICATION_RETRY_MS : undefined;
  return {
    status: withConditions(withAddresses(status, metadata.name, reconciler.address()), facts),
    start: jobs.toStart,
    dueAt: earliest(lookAt, jobs.dueAt, restoreDueAt(status.restore, missing), replicateAt),
  };
}

async function write(catalog: Catalog, status: CatalogStatus, reconciler: Reconciler): Promise<boolean> {
  if (stableJson(status) === stableJson(catalog.status)) return true;
  reconciler.signal.throwIfAborted();
  if (!(await reconciler.catalogs.writeStatus(catalog, status))) return false;
  const { name } = catalog.metadata;
  for (const event of eventsBetween(catalog.status, status)) {
    reconciler.log[event.type === "Warning" ? "warn" : "info"]({ catalog: name, reason: event.reason }, event.message);
    reconciler.catalogs.emit(catalog, event);
  }
  reconciler.onWritten(name, catalog.status, status);
  return true;
}

async function removeJobs(name: string, kept: (string | undefined)[], { jobs, signal }: Reconciler): Promise<void> {
  for (const job of jobs.list()) {
    if (job.catalog.name !== name || kept.includes(job.name)) continue;
    signal.throwIfAborted();
    await jobs.remove(job);
  }
}
