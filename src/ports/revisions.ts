import type { Diff } from "../api/content.ts";
import type { PackageGraph } from "../fbc/graph/graph.ts";
import type { RevisionId } from "../store/format/revision-id.ts";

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
  /** Those of the named packages that the revision has, or all. */
  graphs(id: RevisionId, packages?: ReadonlySet<string>): Promise<PackageGraph[]>;
  /** Resolves once a second volume holds it, or at once when no other replica is ready. */
  replicate(id: RevisionId): Promise<void>;
  /** The digest of its image's manifest. Undefined when this replica cannot serve the image now. */
  image(id: RevisionId): Promise<string | undefined>;
  /** Undefined while one of them is being rebuilt. */
  diff(from: RevisionId, to: RevisionId): Promise<Diff | undefined>;
  /** Called when a revision arrives or is rebuilt, or is found damaged or missing. */
  onChange(listener: (catalogUid: string) => void): void;
}
