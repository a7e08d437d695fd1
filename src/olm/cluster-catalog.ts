import { type Catalog, GROUP } from "../api/catalog.ts";
import type { Condition } from "../api/status.ts";
import { NAME_LABEL } from "../plan/catalog.ts";

export const OLM_API_VERSION = "olm.operatorframework.io/v1";

export const CATALOGD_FINALIZER = "olm.operatorframework.io/delete-server-cache";

/** On a ClusterCatalog, `Catalog` or `ClusterCatalog`: which of the two objects of that name decides the content. */
export const OWNER_ANNOTATION = `${GROUP}/owner`;
/** On a ClusterCatalog that is taken over, the Secret with the cosign key that its image must be signed with. */
export const KEY_ANNOTATION = `${GROUP}/public-key-secret`;

const MAX_LABEL_LENGTH = 63;

export interface ClusterCatalogSpec {
  source: { type: string; image?: { ref: string; pollIntervalMinutes?: number } };
  priority?: number;
  availabilityMode?: "Available" | "Unavailable";
}

export interface ClusterCatalogStatus {
  conditions?: Condition[];
  resolvedSource?: { type: "Image"; image: { ref: string } };
  urls?: { base: string };
  lastUnpacked?: string;
}

/** OLM v1's resource, as far as the adapter reads it. */
export interface ClusterCatalog {
  metadata: Catalog["metadata"] & { finalizers?: string[] };
  spec: ClusterCatalogSpec;
  status?: ClusterCatalogStatus;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

/** Whether its ref is a Catalog's revision. Version 0.1 wrote one under `.invalid`, which nobody can pull. */
export function hasMirrorRef({ metadata, spec }: ClusterCatalog): boolean {
  const repository = spec.source.image?.ref.split("@")[0] ?? "";
  return repository.endsWith(`.svc/catalogs/${metadata.name}`) || repository.startsWith("catalog-unpacker.invalid/");
}

export function nameLabelOf(name: string): Record<string, string> {
  return name.length <= MAX_LABEL_LENGTH ? { [NAME_LABEL]: name } : {};
}
