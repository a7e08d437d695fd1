import { isDeepStrictEqual } from "node:util";
import { type Catalog, REFRESH_ANNOTATION } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import type { CatalogSpec } from "../../api/spec.ts";
import { type CatalogStatus, conditionOf, type Revision } from "../../api/status.ts";
import { isUnfinished } from "../../controller/decide/attempt.ts";
import { refusalOf } from "../../controller/decide/publish.ts";
import type { Sources } from "../../unpack/dispatch.ts";
import { findRevision, shortDigest } from "./revisions.ts";

export type Outcome = "done" | "waiting" | { failure: string };

/** One edit of a Catalog. Each function below decides one from what was read, or throws why it cannot work. */
export interface Change {
  /** A merge patch. */
  patch: { metadata?: object; spec?: object };
  /** For a manifest, where it needs more than the patch. */
  manifest?: { notes: string[]; lines: object };
  /** Whether the Catalog still asks for it. */
  stands: (catalog: Catalog) => boolean;
  /** Judges a status that the controller wrote after it had seen the patch's generation. */
  outcome: (catalog: Catalog) => Outcome;
}

export function approval(catalog: Catalog, prefix: string | undefined): Change {
  refuseOwned(catalog);
  const { metadata, spec, status } = catalog;
  const revision = prefix === undefined ? status.proposed : findRevision(listingOf(catalog), prefix);
  if (!revision) throw new Error(`catalog "${metadata.name}" has no proposed revision, so there is nothing to approve`);
  const { digest } = revision;
  if (digest !== status.proposed?.digest && digest !== status.revision?.digest) {
    const fix = `"kubectl catalog rollback ${metadata.name} ${shortDigest(digest)}" serves it again`;
    throw new Error(`revision ${digest} is an earlier one, not the proposed one; ${fix}`);
  }
  refuseInvalid(revision, spec, "approvedDigest");
  const pin = spec.publish.pinnedDigest;
  if (pin && pin !== digest) {
    const fix = `run "kubectl catalog unpin ${metadata.name}" first`;
    throw new Error(`catalog "${metadata.name}" is pinned to ${pin}, so an approval would publish nothing; ${fix}`);
  }
  return {
    patch: { spec: { publish: { approvedDigest: digest } } },
    stands: (now) => now.spec.publish.approvedDigest === digest,
    outcome({ status: now }) {
      if (now.revision?.digest === digest) return "done";
      if (now.proposed?.digest !== digest) return { failure: `another revision has taken the place of ${digest}` };
      return isOnItsWay(now) ? "waiting" : { failure: now.proposed.message };
    },
  };
}

export function rollback(catalog: Catalog, prefix: string | undefined, sources: Sources): Change {
  refuseOwned(catalog);
  const revision = prefix === undefined ? previousRevision(catalog) : findRevision(listingOf(catalog), prefix);
  const { digest } = revision;
  const { revision: served, history = [] } = catalog.status;
  refuseInvalid(revision, catalog.spec, "pinnedDigest");
  if (![served, ...history].some((earlier) => earlier?.digest === digest)) {
    throw new Error(`revision ${digest} is proposed, not an earlier one; "kubectl catalog approve" publishes it`);
  }
  return {
    patch: { spec: { publish: { pinnedDigest: digest } } },
    manifest: rollbackManifest(revision, catalog.spec, sources),
    stands: (now) => now.spec.publish.pinnedDigest === digest,
    outcome({ status }) {
      const ready = conditionOf(status, "Ready");
      if (ready?.reason === "Pinned" && ready.status === "True") return "done";
      return conditionOf(status, "Stalled") && ready ? { failure: ready.message } : "waiting";
    },
  };
}

export function unpinning({ metadata, spec }: Catalog): Change {
  if (!spec.publish.pinnedDigest) throw new Error(`catalog "${metadata.name}" is not pinned`);
  const patch = { spec: { publish: { pinnedDigest: null } } };
  const notes = ["Remove pinnedDigest. If the rollback replaced spec.source, put the earlier source back too."];
  return {
    patch,
    manifest: { notes, lines: patch },
    stands: (now) => now.spec.publish.pinnedDigest === undefined,
    outcome: ({ status }) => (isOnItsWay(status) ? "waiting" : "done"),
  };
}

export function refresh({ metadata, spec }: Catalog, value: string): Change {
  if (spec.suspend) throw new Error(`catalog "${metadata.name}" is suspended; set spec.suspend to false first`);
  const before = metadata.annotations?.[REFRESH_ANNOTATION];
  const asked = (now: Catalog): string | undefined => now.metadata.annotations?.[REFRESH_ANNOTATION];
  return {
    patch: { metadata: { annotations: { [REFRESH_ANNOTATION]: value } } },
    // Someone else's later refresh does for this one too.
    stands: (now) => !now.spec.suspend && asked(now) !== undefined && asked(now) !== before,
    outcome: (now) => (now.status.lastHandledRefresh === asked(now) ? fetchOutcome(now.status) : "waiting"),
  };
}

function fetchOutcome(status: CatalogStatus): Outcome {
  const { attempt, resolution, proposed } = status;
  const unpacked = conditionOf(status, "Unpacked");
  if (unpacked?.reason === "UnpackFailed") {
    const isOfEarlierTry = !resolution?.failure && isUnfinished(attempt) && attempt.failure;
    return isOfEarlierTry ? "waiting" : { failure: unpacked.message };
  }
  if (unpacked?.status !== "True" || isOnItsWay(status)) return "waiting";
  return proposed?.reason === "InvalidCatalog" ? { failure: proposed.message } : "done";
}

function isOnItsWay({ proposed }: CatalogStatus): boolean {
  return proposed?.reason === "Restoring" || proposed?.reason === "ReplicationFailed";
}

function refuseOwned({ metadata: { name, ownerReferences = [] } }: Catalog): void {
  if (!ownerReferences.some(({ kind }) => kind === "ClusterCatalog")) return;
  const fix = "change that object's ref, or replace it with a Catalog that has spec.olm";
  throw new Error(`catalog "${name}" belongs to a ClusterCatalog, so edits to its spec are undone; ${fix}`);
}

function refuseInvalid(revision: Revision, spec: CatalogSpec, field: "approvedDigest" | "pinnedDigest"): void {
  const refusal = refusalOf(revision, { ...spec, publish: { ...spec.publish, [field]: revision.digest } });
  if (refusal) throw new Error(refusal.message);
}

/** After one rollback the newest in the history is what it left, so a second must not guess. */
function previousRevision({ metadata: { name }, spec, status }: Catalog): Revision {
  const pin = spec.publish.pinnedDigest;
  if (pin) {
    throw new Error(`catalog "${name}" is already pinned to ${pin}; name a revision from "kubectl catalog history"`);
  }
  const previous = status.history?.find(({ digest }) => digest !== status.proposed?.digest);
  if (previous) return previous;
  throw new Error(`catalog "${name}" keeps no earlier revision; name an earlier state of the source in its spec`);
}

function rollbackManifest(revision: Revision, spec: CatalogSpec, sources: Sources): Change["manifest"] {
  const source = sources.pin(revision.resolvedSource);
  const filter = revision.filter ?? {};
  const packages = isDeepStrictEqual(filter, spec.packages ?? {}) ? undefined : filter;
  const notes = [
    "pinnedDigest alone rolls this cluster back.",
    source
      ? "So that a rebuilt cluster finds the same content, replace the whole of spec.source with this one."
      : `So that a rebuilt cluster finds the same content, also revert ${sources.describe(revision.resolvedSource)}.`,
    ...(packages ? ["That revision had another filter, so replace spec.packages as well."] : []),
  ];
  return { notes, lines: { spec: { source, packages, publish: { pinnedDigest: revision.digest } } } };
}
