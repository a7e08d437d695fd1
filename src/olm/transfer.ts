import type { Catalog } from "../api/catalog.ts";
import { type ClusterCatalog, hasMirrorRef } from "./cluster-catalog.ts";
import { mirrorWrite } from "./mirror.ts";
import { askedOwner, otherOwners, ownerOf, referenceTo } from "./ownership.ts";
import type { Observed, Write } from "./ports.ts";

/**
 * The next step in putting the namesake in charge that the ClusterCatalog's annotation asks for. Neither is ever
 * deleted, and until the last step the ClusterCatalog stays as it is, so OLM never lacks it.
 */
export function transferWrite(
  catalog: Catalog,
  clusterCatalog: ClusterCatalog,
  observed: Observed,
): Write | "wait" | undefined {
  const asked = askedOwner(clusterCatalog);
  const [isMirror, isAdopted] = [ownerOf(clusterCatalog, "Catalog"), ownerOf(catalog, "ClusterCatalog")];
  if (asked === "Catalog" && isAdopted) {
    const { labels } = clusterCatalog.metadata;
    return {
      kind: "updateCatalog",
      target: catalog,
      metadata: {
        ownerReferences: otherOwners(catalog, "ClusterCatalog"),
        labels: { ...labels, ...catalog.metadata.labels },
      },
      spec: { ...catalog.spec, olm: { priority: clusterCatalog.spec.priority ?? 0 } },
    };
  }
  if (asked === "Catalog" && !isMirror && catalog.spec.olm) return mirrorWrite(catalog, observed) ?? "wait";
  if (asked !== "ClusterCatalog" || isAdopted) return undefined;
  if (isMirror) {
    const metadata = { ownerReferences: otherOwners(clusterCatalog, "Catalog") };
    return { kind: "updateMirror", target: clusterCatalog, metadata, spec: clusterCatalog.spec };
  }
  if (!observed.handover || !catalog.spec.olm) return undefined;
  if (hasMirrorRef(clusterCatalog)) return "wait";
  const ownerReferences = [...otherOwners(catalog, "ClusterCatalog"), referenceTo("ClusterCatalog", clusterCatalog)];
  const { publish } = catalog.spec;
  const spec = {
    ...catalog.spec,
    olm: undefined,
    publish: { ...publish, policy: "Automatic" as const, pinnedDigest: undefined },
  };
  return { kind: "updateCatalog", target: catalog, metadata: { ownerReferences }, spec };
}
