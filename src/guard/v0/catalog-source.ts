import type { Catalog } from "../../api/catalog.ts";
import { type CatalogSourceSpec, policyOf } from "../../api/spec.ts";

/** OLM v0's resource, as far as it is read. */
export interface CatalogSource {
  metadata: Partial<Catalog["metadata"]> & { name: string; namespace: string };
  spec: { priority?: number; address?: string; image?: string; [field: string]: unknown };
  status?: {
    registryService?: { serviceName?: string; serviceNamespace?: string; port?: string };
    connectionState?: { address?: string; lastObservedState?: string; lastConnect?: string };
  };
}

/** Upstream's and OpenShift's. */
export const GLOBAL_NAMESPACES = ["olm", "openshift-marketplace"] as const;

export function keyOf({ metadata }: CatalogSource): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** `NAMESPACE/NAME` of the CatalogSource that a Catalog asks for. */
export function wantedKey(catalog: string, { name, namespace }: CatalogSourceSpec, globalNamespace: string): string {
  return `${namespace ?? globalNamespace}/${name ?? catalog}`;
}

export function isOwnedBy({ metadata }: CatalogSource, catalog: Catalog): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === catalog.metadata.uid) ?? false;
}

/** Names a CatalogSource, and the one that it would replace, so that a verdict on one case clears no other. */
export function markOf(key: string, replaced: CatalogSource | undefined): string {
  return replaced ? `${key} in place of ${replaced.metadata.uid}` : key;
}

/** Whether the served revision may become that CatalogSource. */
export function isClearedFor({ spec, status: { offering, revision } }: Catalog, mark: string): boolean {
  if (!revision || policyOf(spec).policy === "Automatic") return revision !== undefined;
  return offering?.digest === revision.digest && !offering.message && offering.catalogSource === mark;
}

/** Where catalog-operator reads it. */
export function addressOfSource({ spec, status }: CatalogSource): string | undefined {
  const { serviceName, serviceNamespace, port } = status?.registryService ?? {};
  return spec.address || (serviceName && `${serviceName}.${serviceNamespace}.svc:${port}`);
}
