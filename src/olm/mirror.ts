import type { Catalog } from "../api/catalog.ts";
import { isProtected } from "../api/spec.ts";
import { conditionOf, type PublishedRevision } from "../api/status.ts";
import type { Offer } from "../controller/decide/conditions.ts";
import { stableJson } from "../runtime/hash.ts";
import { type ClusterCatalog, type ClusterCatalogSpec, MIRROR_HOST, nameLabelOf } from "./cluster-catalog.ts";
import { ownerOf, referenceTo } from "./ownership.ts";
import type { Observed, Write } from "./ports.ts";
import { isServing, progressOf, statusWrite } from "./status.ts";

/** The next write to the ClusterCatalog that mirrors a Catalog. The name is free, or taken by that mirror. */
export function mirrorWrite(catalog: Catalog, observed: Observed): Write | undefined {
  const { clusterCatalog: target, now } = observed;
  const { metadata, spec, status } = catalog;
  const { revision } = status;
  if (target?.metadata.deletionTimestamp || metadata.deletionTimestamp) return undefined;
  if (!spec.olm || !revision || obstacleOf(catalog, observed)) return target && { kind: "deleteMirror", target };

  const ref = refOf(catalog, revision);
  const wanted: ClusterCatalogSpec = {
    ...target?.spec,
    source: { type: "Image", image: { ref } },
    priority: spec.olm.priority,
    availabilityMode: "Available",
  };
  if (!target) {
    const { name } = metadata;
    const ownerReferences = [referenceTo("Catalog", catalog)];
    return { kind: "createMirror", metadata: { name, labels: nameLabelOf(name), ownerReferences }, spec: wanted };
  }
  if (stableJson(target.spec) !== stableJson(wanted)) return { kind: "updateMirror", target, spec: wanted };
  return statusWrite(target, { progress: progressOf(catalog), serving: { reason: "Available", revision, ref } }, now);
}

/** Whether a Catalog with `spec.olm` has reached OLM, and why not. */
export function offerOf(catalog: Catalog, observed: Observed): Offer {
  const { clusterCatalog, refusal } = observed;
  const subject = `the ClusterCatalog "${catalog.metadata.name}"`;
  const obstacle = obstacleOf(catalog, observed);
  if (obstacle) return obstacle;
  if (refusal !== undefined) return no("Refused", `cannot write ${subject}: ${refusal}`);
  if (!isOffered(clusterCatalog)) return no("Pending", `creating ${subject}`);
  return { holds: true, reason: "Offered", message: `${subject} mirrors the served revision` };
}

function obstacleOf(catalog: Catalog, { clusterCatalog, handover, defaultReadAccess }: Observed): Offer | undefined {
  const { metadata, spec, status } = catalog;
  if (clusterCatalog && ownerOf(clusterCatalog, "Catalog") !== metadata.uid) {
    const message = `a ClusterCatalog named "${metadata.name}" exists and is not this Catalog's; delete or rename one of the two`;
    return no("NameClash", message);
  }
  if (isProtected(spec, defaultReadAccess)) {
    return no(
      "ReadsProtected",
      "this install's default read access is RBAC, and OLM sends no token; set spec.readAccess to Open",
    );
  }
  if (handover.foreignService) {
    const message = `the Service "${handover.foreignService}" does not select the controller's pods; apply the whole olm-v1 overlay`;
    return no("TakeoverPending", message);
  }
  if (handover.catalogdRuns) return no("TakeoverPending", "catalogd is running; scale its Deployment to 0");
  // A mirror outlasts a restore: OLM has its own copy, and would otherwise resolve against other catalogs meanwhile.
  const hasContent = clusterCatalog ? status.revision : conditionOf(status, "Serving")?.status === "True";
  if (hasContent) return undefined;
  return no(
    "NotServing",
    "it is offered once a revision is served, because an unserved catalog stops all of OLM's resolution",
  );
}

/** operator-controller fetches again only when this changes, so it names the content and not the source. */
function refOf({ metadata }: Catalog, { digest }: PublishedRevision): string {
  return `${MIRROR_HOST}/${metadata.name}@${digest}`;
}

function isOffered(mirror: ClusterCatalog | undefined): boolean {
  return mirror !== undefined && !mirror.metadata.deletionTimestamp && isServing(mirror);
}

function no(reason: string, message: string): Offer {
  return { holds: false, reason, message };
}
