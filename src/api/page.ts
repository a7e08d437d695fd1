// What the web page and the program that serves it say to each other, under /ui/api.
import type { Catalog } from "./catalog.ts";

/** The body of `GET /ui/api/state`. `Extension` and `ClusterCatalog` are the resolver's types. */
export interface PageState<Extension = unknown, ClusterCatalog = unknown> {
  canEdit: boolean;
  /** Absent for an anonymous reader, who gets `GET /catalogs` alone. */
  catalogs?: Catalog[];
  /** Absent when they cannot be learnt, and `withoutExtensions` then says why. */
  extensions?: Extension[];
  withoutExtensions?: string;
  /** Absent where they are not a resource. */
  clusterCatalogs?: ClusterCatalog[];
}

/** The body of `POST /ui/api/edit`. It is refused unless the Catalog still is as the page showed it. */
export interface PageEdit {
  catalog: string;
  action: "approve" | "rollback" | "unpin";
  /** The served revision. */
  from?: string;
  /** What is to be served. For `unpin`, the proposed revision if there is one. */
  to?: string;
}
