import type { Catalog } from "../api/catalog.ts";
import { isProtected } from "../api/read-access.ts";
import { conditionOf } from "../api/status.ts";
import { isCleared, LABELS_ANNOTATION, mirrorLabels } from "../guard/offers.ts";
import { NAME_LABEL } from "../plan/catalog.ts";
import type { MirrorState } from "../ports/installation.ts";
import { stableJson } from "../runtime/stable-json.ts";
import { oneLine } from "../runtime/printable.ts";
import { type ClusterCatalog, type ClusterCatalogSpec, nameLabelOf, OWNER_ANNOTATION } from "./cluster-catalog.ts";
import { contested } from "./contests.ts";
import { askedOwner, otherOwners, ownerOf, referenceTo } from "./ownership.ts";
import type { NewMetadata, Observed, Write } from "./ports.ts";
import { isServing, progressOf, statusWrite } from "./status.ts";

const STOP_THE_WRITER =
  "stop that program or, for a default of OpenShift's, hand it back, make it Unavailable and use a Catalog of another name";

/** Whether readers of ClusterCatalogs come to us, so that their statuses are ours to write. */
export function isInCharge({ handover }: Observed): boolean {
  return handover !== undefined && !handover.catalogdRuns && !handover.foreignService;
}

/**
 * The next write to the ClusterCatalog that mirrors a Catalog, or is to. Only the end of `spec.olm` deletes a mirror:
 * without it, OLM would turn to catalogs that nobody has approved.
 */
export function mirrorWrite(catalog: Catalog, observed: Observed): Write | undefined {
  const { clusterCatalog: target, now } = observed;
  const { metadata, spec, status } = catalog;
  const { revision } = status;
  if (target?.metadata.deletionTimestamp || metadata.deletionTimestamp) return undefined;
  if (!spec.olm) return target && { kind: "deleteMirror", target };
  const ref = revision?.image;
  const isMirror = ownerOf(target, "Catalog") !== undefined;
  if (!revision || !ref) return undefined;
  if (!isMirror && (obstacleOf(catalog, observed) || !isCleared(catalog, target))) return undefined;

  const wanted = metadataOf(catalog, target);
  const wantedSpec: ClusterCatalogSpec = {
    ...target?.spec,
    source: { type: "Image", image: { ref } },
    priority: spec.olm.priority,
    availabilityMode: "Available",
  };
  if (!target) return { kind: "createMirror", metadata: { ...wanted, name: metadata.name }, spec: wantedSpec };
  const { labels, annotations } = target.metadata;
  const isCurrent =
    stableJson([target.spec, labels ?? {}, annotations ?? {}]) ===
    stableJson([wantedSpec, wanted.labels, wanted.annotations]);
  if (!isMirror || !isCurrent) return { kind: "updateMirror", target, metadata: wanted, spec: wantedSpec };
  if (!isInCharge(observed)) return undefined;
  return statusWrite(target, { progress: progressOf(catalog), serving: { reason: "Available", revision, ref } }, now);
}

/** Labels that someone else has put on the mirror stay. */
function metadataOf(catalog: Catalog, target: ClusterCatalog | undefined): Omit<NewMetadata, "name"> {
  const { [NAME_LABEL]: _, ...copied } = catalog.metadata.labels ?? {};
  const { [LABELS_ANNOTATION]: _before, ...annotations } = target?.metadata.annotations ?? {};
  const keys = Object.keys(copied).sort().join(",");
  return {
    labels: {
      ...mirrorLabels({ ...catalog, metadata: { ...catalog.metadata, labels: copied } }, target),
      ...nameLabelOf(catalog.metadata.name),
    },
    annotations: { ...annotations, ...(keys && { [LABELS_ANNOTATION]: keys }) },
    ownerReferences: [...(target ? otherOwners(target, "Catalog") : []), referenceTo("Catalog", catalog)],
  };
}

/** Whether the served revision of a Catalog with `spec.olm` has reached OLM, and why not. */
export function mirrorStateOf(catalog: Catalog, observed: Observed): MirrorState {
  const { clusterCatalog: mirror, refusal } = observed;
  const { revision } = catalog.status;
  const subject = `the ClusterCatalog "${catalog.metadata.name}"`;
  const obstacle = obstacleOf(catalog, observed);
  if (obstacle) return obstacle;
  if (refusal !== undefined) return no("Refused", `cannot write ${subject}: ${refusal}`);
  if (observed.isContested) return contested(subject, STOP_THE_WRITER);
  if (!mirror || mirror.metadata.deletionTimestamp) return no("Pending", `creating ${subject}`);
  // A catalogd that has lost its copy still says Serving.
  const progress = mirror.status?.conditions?.find(({ type }) => type === "Progressing");
  const isOfRevision =
    mirror.spec.source.image?.ref === revision?.image && progress?.observedGeneration === mirror.metadata.generation;
  if (!observed.handover && progress && isOfRevision && progress.reason !== "Succeeded") {
    return no("CatalogdFailing", `catalogd cannot serve ${subject}: ${oneLine(progress.message)}`);
  }
  if (isServing(mirror) && mirror.status?.resolvedSource?.image.ref === revision?.image) {
    return {
      holds: true,
      reason: "Offered",
      message: `${subject} mirrors the served revision`,
      digest: revision?.digest,
    };
  }
  return no("Pending", `${subject} does not have the served revision yet`);
}

function obstacleOf(
  catalog: Catalog,
  { clusterCatalog, handover, defaultReadAccess }: Observed,
): MirrorState | undefined {
  const { metadata, status } = catalog;
  const isMirror = ownerOf(clusterCatalog, "Catalog") === metadata.uid;
  if (clusterCatalog && !isMirror && askedOwner(clusterCatalog) !== "Catalog") {
    const fix = `rename one of the two, or give it the annotation ${OWNER_ANNOTATION}=Catalog to put it under this Catalog`;
    return no("NameClash", `a ClusterCatalog named "${metadata.name}" exists and is not this Catalog's; ${fix}`);
  }
  const difference = clusterCatalog && !isMirror ? differenceOf(catalog, clusterCatalog) : undefined;
  if (difference)
    return no("SettingsDiffer", `the ClusterCatalog "${metadata.name}" is left as it is, because ${difference}`);
  if (isProtected(catalog, { access: defaultReadAccess })) {
    const message = "this install's default read access is RBAC, and OLM sends no token; set spec.readAccess to Open";
    return no("ReadsProtected", message);
  }
  if (isMirror && (handover?.catalogdRuns || handover?.foreignService)) {
    const message =
      "catalogd is back, as after an upgrade of OLM, and gets only what is published here; take over again, or move to the olm-mirror overlay";
    return no("TakeoverUndone", message);
  }
  if (handover?.foreignService) {
    const message = `the Service "${handover.foreignService}" does not select the controller's pods; apply the whole olm-v1 overlay`;
    return no("TakeoverPending", message);
  }
  if (handover?.catalogdRuns) return no("TakeoverPending", "catalogd is running; scale its Deployment to 0");
  if (isMirror ? status.revision : conditionOf(status, "Serving")?.status === "True") return undefined;
  const message = "it is offered once a revision is served, because an unserved catalog stops all of OLM's resolution";
  return no("NotServing", message);
}

/** Putting a ClusterCatalog under guard must change nothing for the extensions that use it. */
function differenceOf({ metadata, spec }: Catalog, target: ClusterCatalog): string | undefined {
  const { priority = 0, availabilityMode } = target.spec;
  if (priority !== spec.olm?.priority) {
    return `it has the priority ${priority}, and the Catalog ${spec.olm?.priority}; set spec.olm.priority to ${priority}, and change it afterwards if you wish`;
  }
  if (availabilityMode === "Unavailable")
    return "it is Unavailable; make it Available, or give the Catalog another name";
  const clash = Object.entries(target.metadata.labels ?? {}).find(
    ([key, value]) => key !== NAME_LABEL && (metadata.labels?.[key] ?? value) !== value,
  );
  return clash && `it has the label ${clash.join("=")}, and the Catalog another value; give the Catalog the same`;
}

export function no(reason: string, message: string): MirrorState {
  return { holds: false, reason, message };
}
