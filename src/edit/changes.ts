import type { Catalog } from "../api/catalog.ts";
import { listingOf } from "../api/content.ts";
import { findRevision, shortDigest } from "../api/revisions.ts";
import { type CatalogSpec, isForOlm } from "../api/spec.ts";
import { type CatalogStatus, conditionOf, type Revision, waitingRevisions } from "../api/status.ts";
import { roundToApprove, usedApprovals } from "../guard/approval.ts";
import { refusalOf } from "../guard/policy.ts";
import { stableJson } from "../runtime/stable-json.ts";
import { pinnedSource } from "./pinned-source.ts";

/** `waitingFor` says in a sentence what is not done yet. */
export type Outcome = "done" | "waiting" | { waitingFor: string } | { failure: string };

/** The reasons of `OfferedToOLM` that no wait can end. Any other, such as a failed pull by catalogd, may pass. */
const NEEDS_A_PERSON = new Set([
  "AdapterDisabled",
  "AwaitingApproval",
  "NameClash",
  "SettingsDiffer",
  "ReadsProtected",
  "TakeoverPending",
  "TakeoverUndone",
]);

/** One edit of a Catalog. Each function below decides one from what was read, or throws why it cannot work. */
export interface Change {
  /** A merge patch. */
  patch: { metadata?: object; spec?: { publish?: object; source?: unknown; packages?: unknown } };
  /** What its record says, beside who made it. */
  decision?: { digest: string; action: "Approve" | "Pin" | "Promote"; promotedFrom?: string };
  /** The revision that it may put in the place of the served one. */
  serves?: string;
  /** `spec.publish` after it, when the policy has yet to let that revision out. */
  leftToPolicy?: CatalogSpec["publish"];
  /** For a manifest, where it needs more than the patch. */
  manifest?: { notes: string[]; lines: Change["patch"] };
  /** Whether the Catalog still asks for it. */
  stands: (catalog: Catalog) => boolean;
  /** Judges a status that the controller wrote after it had seen the patch's generation. */
  outcome: (catalog: Catalog) => Outcome;
}

export function approval(catalog: Catalog, prefix: string | undefined): Change {
  const { metadata, status } = catalog;
  const keptFromOlm = status.offering?.message ? status.revision : undefined;
  const revision = prefix === undefined ? (status.proposed ?? keptFromOlm) : findRevision(listingOf(catalog), prefix);
  if (!revision) throw new Error(`catalog "${metadata.name}" has no proposed revision, so there is nothing to approve`);
  const { digest } = revision;
  if (![status.revision, ...waitingRevisions(status)].some((it) => it?.digest === digest)) {
    const fix = `"kubectl catalog rollback ${metadata.name} ${shortDigest(digest)}" serves it again`;
    throw new Error(`revision ${digest} is an earlier one, not the proposed one; ${fix}`);
  }
  return approvalOf(catalog, revision);
}

/** Of a revision that need not be kept yet. */
export function approvalOf(catalog: Catalog, revision: Revision): Change {
  const { metadata, spec, status } = catalog;
  const { digest } = revision;
  refuseInvalid(revision, spec, "approvedDigest");
  const pin = spec.publish.pinnedDigest;
  if (pin && pin !== digest) {
    const fix = `run "kubectl catalog unpin ${metadata.name}" first`;
    throw new Error(`catalog "${metadata.name}" is pinned to ${pin}, so an approval would publish nothing; ${fix}`);
  }
  const isOut = digest === status.revision?.digest && !status.offering?.message;
  const approvalRound = isOut ? undefined : roundToApprove(digest, usedApprovals(catalog));
  return {
    patch: { spec: { publish: { approvedDigest: digest, ...(approvalRound && { approvalRound }) } } },
    decision: { digest, action: "Approve" },
    serves: digest,
    stands: (now) => now.spec.publish.approvedDigest === digest,
    outcome(latest) {
      const now = latest.status;
      if (now.revision?.digest === digest) return offerOutcome(latest);
      const proposed = waitingRevisions(now).find((it) => it.digest === digest);
      if (!proposed) return { failure: `another revision has taken the place of ${digest}` };
      if (proposed.reason === "AwaitingWindow") return "done";
      return isOnItsWay({ proposed }) ? "waiting" : { failure: proposed.message };
    },
  };
}

export function rollback(catalog: Catalog, prefix: string | undefined): Change {
  const revision = prefix === undefined ? previousRevision(catalog) : findRevision(listingOf(catalog), prefix);
  const { digest } = revision;
  const { revision: served, history = [] } = catalog.status;
  refuseInvalid(revision, catalog.spec, "pinnedDigest");
  if (![served, ...history].some((earlier) => earlier?.digest === digest)) {
    throw new Error(`revision ${digest} is proposed, not an earlier one; "kubectl catalog approve" publishes it`);
  }
  return {
    patch: { spec: { publish: { pinnedDigest: digest } } },
    decision: { digest, action: "Pin" },
    serves: digest,
    manifest: rollbackManifest(revision, catalog.spec),
    stands: (now) => now.spec.publish.pinnedDigest === digest,
    outcome(latest) {
      const { status } = latest;
      const ready = conditionOf(status, "Ready");
      if (ready?.reason === "Pinned" && ready.status === "True") return offerOutcome(latest);
      return conditionOf(status, "Stalled") && ready ? { failure: ready.message } : "waiting";
    },
  };
}

export function unpinning({ metadata, spec, status: { proposed } }: Catalog): Change {
  if (!spec.publish.pinnedDigest) throw new Error(`catalog "${metadata.name}" is not pinned`);
  const patch = { spec: { publish: { pinnedDigest: null } } };
  const notes = ["Remove pinnedDigest. If the rollback replaced spec.source, put the earlier source back too."];
  return {
    patch,
    serves: proposed && !refusalOf(proposed, spec) ? proposed.digest : undefined,
    leftToPolicy: { ...spec.publish, pinnedDigest: undefined },
    manifest: { notes, lines: patch },
    stands: (now) => now.spec.publish.pinnedDigest === undefined,
    outcome: ({ status }) => (isOnItsWay(status) ? "waiting" : "done"),
  };
}

/** Once the revision is served: whether OLM has it too. */
function offerOutcome({ spec, status }: Catalog): Outcome {
  const offer = conditionOf(status, "OfferedToOLM");
  if (!isForOlm(spec) || offer?.status === "True") return "done";
  if (!offer) return "waiting";
  const message = `the revision is served, but OLM does not have it: ${offer.message}`;
  return NEEDS_A_PERSON.has(offer.reason) ? { failure: message } : { waitingFor: message };
}

export function isOnItsWay({ proposed }: Pick<CatalogStatus, "proposed">): boolean {
  return proposed?.reason === "Restoring" || proposed?.reason === "ReplicationFailed";
}

function refuseInvalid(revision: Revision, spec: CatalogSpec, field: "approvedDigest" | "pinnedDigest"): void {
  const refusal = refusalOf(revision, { ...spec, publish: { ...spec.publish, [field]: revision.digest } });
  if (refusal) throw new Error(refusal.message);
}

/** After one rollback the newest in the history is what it left, so a second must not guess. */
function previousRevision(catalog: Catalog): Revision {
  const { name, status } = listingOf(catalog);
  const pin = catalog.spec.publish.pinnedDigest;
  if (pin) {
    throw new Error(`catalog "${name}" is already pinned to ${pin}; name a revision from "kubectl catalog history"`);
  }
  const previous = status.history?.find(({ digest }) => digest !== status.proposed?.digest);
  if (previous) return previous;
  throw new Error(`catalog "${name}" keeps no earlier revision; name an earlier state of the source in its spec`);
}

function rollbackManifest(revision: Revision, spec: CatalogSpec): Change["manifest"] {
  const { configMaps = [], local } = revision.resolvedSource;
  const files = local?.path ?? configMaps.map(({ name }) => `ConfigMap "${name}"`).join(", ");
  const source = pinnedSource(revision.resolvedSource);
  const filter = revision.filter ?? {};
  const packages = stableJson(filter) === stableJson(spec.packages ?? {}) ? undefined : filter;
  const notes = [
    "pinnedDigest alone rolls this cluster back.",
    source
      ? "So that a rebuilt cluster finds the same content, replace the whole of spec.source with this one."
      : `So that a rebuilt cluster finds the same content, also revert ${files}.`,
    ...(packages ? ["That revision had another filter, so replace spec.packages as well."] : []),
  ];
  return { notes, lines: { spec: { source, packages, publish: { pinnedDigest: revision.digest } } } };
}
