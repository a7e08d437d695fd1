import type { Catalog } from "../api/catalog.ts";
import { describeIssues } from "../api/fields.ts";
import { imageSource } from "../api/sources/image.ts";
import { type CatalogSpec, DEFAULT_PUBLISH } from "../api/spec.ts";
import { conditionOf, type Revision } from "../api/status.ts";
import { stableJson } from "../runtime/hash.ts";
import { type ClusterCatalog, hasMirrorRef, KEY_ANNOTATION } from "./cluster-catalog.ts";
import { ownerOf, referenceTo } from "./ownership.ts";
import type { Observed, Write } from "./ports.ts";
import { isServing, type Progressing, progressOf, type Report, type Serving } from "./status.ts";

/** The most that a pollInterval can hold: nearly two years. */
const MAX_POLL_MINUTES = 999_999;

const SWITCHED_OFF: Report = {
  progress: { reason: "Succeeded", message: "nothing is fetched while spec.availabilityMode is Unavailable" },
  serving: { reason: "UserSpecifiedUnavailable", message: "spec.availabilityMode is Unavailable" },
};

export interface Adoption {
  /** What the ClusterCatalog's status should say first. */
  report: Report;
  /** What its Catalog then needs. */
  write?: Write;
}

/** Decides about a ClusterCatalog that someone else wrote, and the Catalog that does its work. */
export function adopt(clusterCatalog: ClusterCatalog, { catalog, refusal }: Observed): Adoption {
  const { metadata } = clusterCatalog;
  const owned = ownerOf(catalog, "ClusterCatalog") === metadata.uid ? catalog : undefined;
  if (metadata.deletionTimestamp) return { report: { serving: unavailable("the ClusterCatalog is being deleted") } };
  if (clusterCatalog.spec.availabilityMode === "Unavailable") {
    return { report: SWITCHED_OFF, write: owned && { kind: "deleteCatalog", target: owned } };
  }
  if (catalog && !owned) return { report: clash(clusterCatalog) };

  const serving = servingOf(clusterCatalog, owned);
  const spec = specOf(clusterCatalog, owned?.spec);
  if ("reason" in spec) return { report: { serving, progress: spec } };
  if (owned && stableJson(owned.spec) === stableJson(spec)) return { report: { serving, progress: advising(owned) } };

  const ownerReferences = [referenceTo("ClusterCatalog", clusterCatalog)];
  const message = `cannot write the Catalog "${metadata.name}": ${refusal}`;
  return {
    report: { serving, progress: refusal === undefined ? undefined : { reason: "Retrying", message } },
    write: owned
      ? { kind: "updateCatalog", target: owned, spec }
      : { kind: "createCatalog", metadata: { name: metadata.name, ownerReferences }, spec },
  };
}

/** A Catalog's advice names its own fields. */
function advising(owned: Catalog): Progressing | undefined {
  const [progress, { revision }] = [progressOf(owned), owned.status];
  if (!progress || progress.reason === "Succeeded") return revision && !refOf(revision) ? undefined : progress;
  const where = `any field but the ref is set on the Catalog that does the work: kubectl edit catalog ${owned.metadata.name}`;
  return { ...progress, message: `${progress.message} (${where})` };
}

/**
 * The ClusterCatalog decides the ref and the poll interval, and the rest is the admin's to change.
 * catalogd serves catalogs that break the rules, and its readers send no credentials.
 */
function specOf(clusterCatalog: ClusterCatalog, present: CatalogSpec | undefined): CatalogSpec | Progressing {
  const { source } = clusterCatalog.spec;
  if (source.type !== "Image" || !source.image) return blocked("spec.source.type must be Image");
  const { ref, pollIntervalMinutes: minutes } = source.image;
  if (hasMirrorRef(clusterCatalog)) {
    return blocked("this mirrored a Catalog that no longer owns it; give it another ref, or delete it");
  }
  const pollInterval = minutes === undefined ? undefined : `${Math.min(minutes, MAX_POLL_MINUTES)}m`;
  const publicKeySecret = clusterCatalog.metadata.annotations?.[KEY_ANNOTATION];
  const verify = publicKeySecret && { verify: { publicKeySecret } };
  const image = imageSource.safeParse({ ...present?.source.image, ref, pollInterval, ...verify });
  if (!image.success) return blocked(`spec.source.image.${describeIssues(image.error)}`);
  return {
    validation: "Lenient",
    publish: { ...DEFAULT_PUBLISH, policy: "Automatic" },
    ...present,
    source: { type: "image", image: image.data },
    readAccess: "Open",
    olm: undefined,
  };
}

/** Until a revision is stored or restored, what was said before stands: OLM goes on with its own copy. */
function servingOf({ status }: ClusterCatalog, owned: Catalog | undefined): Serving | undefined {
  const revision = owned?.status.revision;
  const ref = revision && refOf(revision);
  if (owned && revision) {
    const isStored = conditionOf(owned.status, "Serving")?.status === "True";
    return isStored && ref ? { reason: "Available", revision, ref } : undefined;
  }
  const wasOurs = status?.urls?.base.includes("/revisions/sha256:");
  const wasOff = status?.conditions?.some(({ reason }) => reason === "UserSpecifiedUnavailable");
  return wasOurs || wasOff ? unavailable("no revision is stored") : undefined;
}

/**
 * operator-controller caches by this ref, so a part of an image must not go by the image's own. Ours is undefined for
 * the moment that it takes to measure.
 */
function refOf({ resolvedSource: { image: source }, filter, image }: Revision): string | undefined {
  return source && !source.directory && !filter ? source.ref : image;
}

function clash(clusterCatalog: ClusterCatalog): Report {
  const { name } = clusterCatalog.metadata;
  const message = `a Catalog named "${name}" exists and is not this ClusterCatalog's; delete or rename one of the two`;
  // catalogd's URL for this name now leads to the other Catalog's content.
  return { progress: blocked(message), serving: isServing(clusterCatalog) ? unavailable(message) : undefined };
}

function blocked(message: string): Progressing {
  return { reason: "Blocked", message };
}

function unavailable(message: string): Serving {
  return { reason: "Unavailable", message };
}
