import { adopt } from "./adopt.ts";
import { CATALOGD_FINALIZER, type ClusterCatalog, nameLabelOf } from "./cluster-catalog.ts";
import { isInCharge, mirrorWrite } from "./mirror.ts";
import { transferWrite } from "./transfer.ts";
import { ownerOf } from "./ownership.ts";
import type { Observed, Write } from "./ports.ts";
import { statusWrite } from "./status.ts";

/**
 * The one write that brings a name closer to rest. Of a Catalog and a ClusterCatalog that share a name, at most one
 * was made for the other, and only that one's spec is ever written; so the two cannot chase each other.
 */
export function nextWrite(observed: Observed): Write | undefined {
  const { catalog, clusterCatalog, handover, now } = observed;
  const upkeep = clusterCatalog && handover && !handover.catalogdRuns ? metadataWrite(clusterCatalog) : undefined;
  if (upkeep) return upkeep;

  const madeForClusterCatalog = ownerOf(catalog, "ClusterCatalog");
  if (handover && catalog && madeForClusterCatalog && madeForClusterCatalog !== clusterCatalog?.metadata.uid) {
    return unlessDeleted({ kind: "deleteCatalog", target: catalog });
  }
  const madeForCatalog = ownerOf(clusterCatalog, "Catalog");
  if (clusterCatalog && madeForCatalog && madeForCatalog !== catalog?.metadata.uid) {
    return unlessDeleted({ kind: "deleteMirror", target: clusterCatalog });
  }
  const transfer = catalog && clusterCatalog && transferWrite(catalog, clusterCatalog, observed);
  if (transfer) return transfer === "wait" ? undefined : unlessDeleted(transfer);
  if (!clusterCatalog || madeForCatalog) return catalog && mirrorWrite(catalog, observed);
  if (!handover) return undefined;

  // Catalogs are filled while catalogd still serves, so that its URLs have content the moment that they lead here.
  const { report, write } = adopt(clusterCatalog, observed);
  return (isInCharge(observed) ? statusWrite(clusterCatalog, report, now) : undefined) ?? unlessDeleted(write);
}

/** Does the work of catalogd's webhook, and drops the finalizer that nobody else is left to drop. */
function metadataWrite(target: ClusterCatalog): Write | undefined {
  const { name, labels: present = {}, finalizers = [] } = target.metadata;
  const labels = nameLabelOf(name);
  const isLabelled = Object.entries(labels).every(([key, value]) => present[key] === value);
  if (isLabelled && !finalizers.includes(CATALOGD_FINALIZER)) return undefined;
  return { kind: "metadata", target, labels, finalizers: finalizers.filter((item) => item !== CATALOGD_FINALIZER) };
}

function unlessDeleted(write: Write | undefined): Write | undefined {
  return write && "target" in write && write.target.metadata.deletionTimestamp ? undefined : write;
}
