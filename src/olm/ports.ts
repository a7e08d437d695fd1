import type { Catalog } from "../api/catalog.ts";
import type { CatalogSpec, ReadAccess } from "../api/spec.ts";
import type { ClusterCatalog, ClusterCatalogSpec, ClusterCatalogStatus, OwnerReference } from "./cluster-catalog.ts";

/** How far catalogd has handed over. */
export interface Handover {
  /** While it runs, it would undo every write to a ClusterCatalog. */
  catalogdRuns: boolean;
  /** The Service in our URLs, when it does not lead to our pods. */
  foreignService: string | undefined;
}

/** All that is known about one name. */
export interface Observed {
  catalog: Catalog | undefined;
  clusterCatalog: ClusterCatalog | undefined;
  /** Undefined beside catalogd, which then serves every ClusterCatalog and writes its status. */
  handover: Handover | undefined;
  defaultReadAccess?: ReadAccess;
  /** Why the API server refused the last write for this name. */
  refusal: string | undefined;
  /** Whether another program keeps undoing the writes for this name. */
  isContested?: boolean;
  now: number;
}

export interface NewMetadata {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences: OwnerReference[];
}

/** Each field replaces the object's own. */
export type MetadataChange = Partial<Omit<NewMetadata, "name">>;

/** One request. It holds only over the version that its `target` has. */
export type Write =
  | { kind: "createCatalog"; metadata: NewMetadata; spec: CatalogSpec }
  | { kind: "updateCatalog"; target: Catalog; spec: CatalogSpec; metadata?: MetadataChange }
  | { kind: "deleteCatalog"; target: Catalog }
  | { kind: "createMirror"; metadata: NewMetadata; spec: ClusterCatalogSpec }
  | { kind: "updateMirror"; target: ClusterCatalog; spec: ClusterCatalogSpec; metadata: MetadataChange }
  | { kind: "deleteMirror"; target: ClusterCatalog }
  | { kind: "metadata"; target: ClusterCatalog; labels: Record<string, string>; finalizers: string[] }
  | { kind: "status"; target: ClusterCatalog; status: ClusterCatalogStatus };

/** The API server answered a write, and said no. */
export class WriteRefused extends Error {}

/** OLM's side of the cluster, as last seen. */
export interface Olm {
  /** False until the first complete lists have arrived, which takes OLM's CRD. */
  synced(): boolean;
  get(name: string): ClusterCatalog | undefined;
  list(): ClusterCatalog[];
  /** Why `list` may be out of date. */
  listError(): unknown;
  /** Whether the cluster has no ClusterCatalog resource. */
  isMissing(): boolean;
  handover(): Handover | undefined;
  /** Starts the upkeep that only the leader does. */
  lead(term: AbortSignal): void;
  /** Without a name, the change bears on every ClusterCatalog. */
  onChange(listener: (name?: string) => void): void;
  /** Gives false for a conflict: the newer version is on its way, and brings another reconcile. */
  write(write: Write): Promise<boolean>;
}
