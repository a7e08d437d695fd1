import { API_VERSION, type Catalog } from "../api/catalog.ts";
import { type ClusterCatalog, OLM_API_VERSION, OWNER_ANNOTATION, type OwnerReference } from "./cluster-catalog.ts";

const API_VERSIONS = { Catalog: API_VERSION, ClusterCatalog: OLM_API_VERSION };

type Kind = keyof typeof API_VERSIONS;
type Either = Catalog | ClusterCatalog;

export function referenceTo(kind: Kind, { metadata: { name, uid } }: Either): OwnerReference {
  return { apiVersion: API_VERSIONS[kind], kind, name, uid, controller: true };
}

/** The UID of the Catalog or ClusterCatalog for which the adapter made the object. Undefined for anyone else's object. */
export function ownerOf(object: Either | undefined, kind: Kind): string | undefined {
  return object?.metadata.ownerReferences?.find(
    (owner) => owner.apiVersion === API_VERSIONS[kind] && owner.kind === kind && owner.name === object.metadata.name,
  )?.uid;
}

/** Its owners, without the one of that kind that has its name. */
export function otherOwners({ metadata }: Either, kind: Kind): OwnerReference[] {
  return (metadata.ownerReferences ?? []).filter((owner) => owner.kind !== kind || owner.name !== metadata.name);
}

/** The kind that the admin has asked to be in charge, if any. */
export function askedOwner(clusterCatalog: ClusterCatalog | undefined): string | undefined {
  return clusterCatalog?.metadata.annotations?.[OWNER_ANNOTATION];
}
