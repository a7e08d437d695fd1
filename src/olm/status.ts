import type { Catalog } from "../api/catalog.ts";
import { pollIntervalOf } from "../api/source.ts";
import { conditionOf, type PublishedRevision, wholeSeconds } from "../api/status.ts";
import { stableJson } from "../runtime/hash.ts";
import type { ClusterCatalog, ClusterCatalogStatus } from "./cluster-catalog.ts";
import type { Write } from "./ports.ts";

export interface Progressing {
  reason: "Succeeded" | "Retrying" | "Blocked";
  message: string;
}

export type Serving =
  | { reason: "Available"; revision: PublishedRevision; ref: string }
  | { reason: "Unavailable" | "UserSpecifiedUnavailable"; message: string };

/** What to say in a ClusterCatalog's status. A part that is absent stays as it is, whoever wrote it. */
export interface Report {
  progress?: Progressing;
  serving?: Serving;
}

/** A Catalog's conditions in catalogd's words. Undefined while work is under way, when catalogd says nothing either. */
export function progressOf({ metadata, spec, status }: Catalog): Progressing | undefined {
  const ready = conditionOf(status, "Ready");
  if (!ready || status.observedGeneration !== metadata.generation) return undefined;
  const { message } = ready;
  if (ready.status === "True") return { reason: "Succeeded", message };
  const isFailing = status.phase === "Failing";
  const pollMayFix = isFailing && pollIntervalOf(spec.source) !== undefined;
  if (conditionOf(status, "Stalled") && !pollMayFix) return { reason: "Blocked", message };
  return isFailing || ready.reason === "Restoring" ? { reason: "Retrying", message } : undefined;
}

/** Undefined when the status already says it. */
export function statusWrite(target: ClusterCatalog, { progress, serving }: Report, now: number): Write | undefined {
  const before = target.status ?? {};
  const status = { ...before, ...(serving && contentOf(serving)) };
  const set = (type: string, holds: boolean, reason: string, message: string): void => {
    const value = holds ? "True" : "False";
    const conditions = status.conditions ?? [];
    const old = conditions.find((condition) => condition.type === type);
    const lastTransitionTime = old?.status === value ? old.lastTransitionTime : wholeSeconds(now);
    const observedGeneration = target.metadata.generation;
    const next = { type, status: value, reason, message, observedGeneration, lastTransitionTime } as const;
    status.conditions = old ? conditions.map((item) => (item === old ? next : item)) : [...conditions, next];
  };

  if (progress) set("Progressing", progress.reason !== "Blocked", progress.reason, progress.message);
  if (serving?.reason === "Available") {
    // Serving keeps its generation until the new one's content is served, so that `kubectl wait` waits for that.
    const isNews = progress?.reason === "Succeeded" || before.urls?.base !== serving.revision.url || !isServing(target);
    if (isNews) set("Serving", true, serving.reason, `serving revision ${serving.revision.digest}`);
  } else if (serving) {
    set("Serving", false, serving.reason, serving.message);
  }
  return stableJson(status) === stableJson(before) ? undefined : { kind: "status", target, status };
}

export function isServing({ status }: ClusterCatalog): boolean {
  return status?.conditions?.some(({ type, status: value }) => type === "Serving" && value === "True") ?? false;
}

/** The ref and the URL change in one write, and the URL names the revision, so no reader caches other bytes under the ref. */
function contentOf(serving: Serving): ClusterCatalogStatus {
  if (serving.reason !== "Available") return { resolvedSource: undefined, urls: undefined, lastUnpacked: undefined };
  const { ref, revision } = serving;
  return {
    resolvedSource: { type: "Image", image: { ref } },
    urls: { base: revision.url },
    lastUnpacked: wholeSeconds(Date.parse(revision.publishedAt)),
  };
}
