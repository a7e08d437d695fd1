import type { OlmObjects } from "../guard/account.ts";
import type { Memory } from "../guard/memory.ts";
import type { CatalogdPlace } from "../guard/offers.ts";
import type { Catalog } from "../api/catalog.ts";
import type { Diff } from "../api/content.ts";
import type { FailureReport } from "../api/failure.ts";
import type { PackageGraph } from "../fbc/graph/graph.ts";
import type { Task } from "../unpack/job/task.ts";
import type { CatalogStatus, RevisionSummary } from "../api/status.ts";
import type { RevisionId } from "../store/revision-id.ts";
import type { Install, ObjectData, ObjectReference } from "../unpack/unpacker.ts";

/** The Catalogs, as last seen. Reads come from memory, so they go on working when the API server does not. */
export interface Catalogs {
  /** False until the first complete list has arrived. */
  synced(): boolean;
  get(name: string): Catalog | undefined;
  list(): Catalog[];
  onChange(listener: (name: string) => void): void;
  /** Writes only over the version that `catalog` has. Undefined when that is no longer the newest. */
  writeStatus(catalog: Catalog, status: CatalogStatus): Promise<Catalog | undefined>;
  /** Whether this Catalog's newest status is only in memory, because the disk is full. */
  isUnsaved?(uid: string): boolean;
  /** Whether a status that cannot be read, or could not be replaced, may name more of this Catalog's revisions. */
  mayNameMore?(uid: string): boolean;
  /** Best effort: an Event that is lost stops nothing. */
  emit(catalog: Catalog, event: CatalogEvent): void;
}

export interface CatalogEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

/** What a Catalog's source may refer to. */
export interface References {
  read(reference: ObjectReference): Promise<ObjectData | undefined>;
  /** Changes when the object's data does. Undefined when there is no such object. */
  version(reference: ObjectReference): Promise<string | undefined>;
  install(): Install;
  /** The variables that every Catalog may use, such as `kube_minor_version`. */
  variables(): Record<string, string>;
  /** Called when any of the above may have changed. */
  onChange(listener: () => void): void;
}

/** What a Job's upload came to. */
export interface JobResult {
  revision: RevisionSummary;
  hints: string[];
}

export interface Job {
  name: string;
  catalog: { name: string; uid: string };
  key: string;
  result?: JobResult;
  /** When the result was noted, if another replica may have taken the upload. */
  uploadedAt?: number;
  /** Why it has ended with no result. */
  failure?: FailureReport;
  /** Why it cannot run for now, such as a pod that no node has room for. */
  obstacle?: FailureReport;
  /** Whether an autoscaler is adding a node for it. */
  awaitsNode?: boolean;
}

export interface Jobs {
  /** A hash of all that shapes a Job beside its task, such as the settings and the image. */
  template(runsIn: Task["runsIn"]): string;
  /** Every Job that is not being deleted. */
  list(): Job[];
  /** Once it resolves the Job is listed, with a failure if it was refused. Starting one twice is harmless. */
  start(task: Task): Promise<void>;
  remove(job: Job): Promise<void>;
  /** The Job that holds this token. A stranger's token is valid, but belongs to no live Job. */
  identify(token: string): Promise<Job | "stranger" | "invalid">;
  /** Records the result on the Job, which wakes the reconciler. */
  note(job: Job, result: JobResult): Promise<void>;
  onChange(listener: (catalogName: string) => void): void;
}

/**
 * Whether this replica has a revision. `absent`: every replica has said that it has none.
 * `unknown`: one that may have it cannot be asked, or this disk is full.
 */
export type Copy = "here" | "absent" | "unknown";

/** The stored revisions, on this replica's volume and on its peers'. */
export interface Revisions {
  /** Whether it is on this replica's volume. */
  has(id: RevisionId): Promise<boolean>;
  /** Fetches it from a peer if need be. */
  obtain(id: RevisionId): Promise<Copy>;
  /** Those of the named packages that the revision has. */
  graphs(id: RevisionId, packages: ReadonlySet<string>): Promise<PackageGraph[]>;
  /** Resolves once a second volume holds it, or at once when no other replica is ready. */
  replicate(id: RevisionId): Promise<void>;
  /** The digest of its image's manifest. Undefined when this replica cannot serve the image now. */
  image(id: RevisionId): Promise<string | undefined>;
  /** Undefined while one of them is being rebuilt. */
  diff(from: RevisionId, to: RevisionId): Promise<Diff | undefined>;
  /** Called when a revision arrives or is rebuilt, or is found damaged or missing. */
  onChange(listener: (catalogUid: string) => void): void;
}

/** What OLM has installed, and the catalogs that it is offered. */
export interface Installation {
  objects(): OlmObjects;
  /** Replaces the memory, for good. */
  remember(memory: Memory): Promise<void>;
  /** Reads some packages of a ClusterCatalog that catalogd serves. */
  readCatalogd?: (place: CatalogdPlace, packages: ReadonlySet<string>) => Promise<PackageGraph[]>;
  onChange(listener: () => void): void;
}

export type Verdict = "allowed" | "forbidden" | "unauthenticated";

/** Who may read what. Both methods reject when they cannot tell, and the caller then refuses. */
export interface Access {
  mayRead(token: string, catalogName: string): Promise<Verdict>;
  /** Whether the token is another replica's. */
  isReplica(token: string): Promise<Verdict>;
}

export interface Peer {
  name: string;
  /** Undefined while its pod has no address. */
  url: string | undefined;
  ready: boolean;
}

/** The other replicas. */
export interface Peers {
  list(): Peer[];
  /** What a request to one needs: this replica's token, and the CA and name to expect in its certificate. */
  credentials(): Promise<{ token: string; ca: string | undefined; servername: string }>;
}
