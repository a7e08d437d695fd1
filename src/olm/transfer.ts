import type { Catalog } from "../api/catalog.ts";
import { policyOf } from "../api/spec.ts";
import { type ClusterCatalog, hasMirrorRef } from "./cluster-catalog.ts";
import { mirrorWrite } from "./mirror.ts";
import { askedOwner, otherOwners, ownerOf, referenceTo } from "./ownership.ts";
import type { Observed, Write } from "./ports.ts";

/**
 * The ClusterCatalog's annotation says whether it, or the Catalog of its name, decides the content. This is the next
 * write that brings that about. Neither object is ever deleted, and until the last step the ClusterCatalog stays as it is, so OLM never lacks it.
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
      spec: {
        ...catalog.spec,
        // `spec.olm` would otherwise change the policy.
        publish: { ...catalog.spec.publish, policy: policyOf(catalog.spec).policy },
        olm: { priority: clusterCatalog.spec.priority ?? 0 },
      },
    };
  }
  if (asked === "Catalog" && !isMirror && catalog.spec.olm) {
    return mirrorWrite(catalog, observed) ?? freeze(clusterCatalog) ?? "wait";
  }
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

/** Until the Catalog takes over, catalogd must not follow the tag: it pulls anew at each poll, and when it restarts. */
function freeze(target: ClusterCatalog): Write | undefined {
  const ref = target.status?.resolvedSource?.image.ref;
  if (!ref || ref === target.spec.source.image?.ref) return undefined;
  return {
    kind: "updateMirror",
    target,
    metadata: {},
    spec: { ...target.spec, source: { type: "Image", image: { ref } } },
  };
}
