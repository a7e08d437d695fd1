// What the web page and the program that serves it say to each other, under /ui/api.
import type { Catalog } from "./catalog.ts";
import type { ImpactSummary } from "./impact-summary.ts";

/** `OfferedToOLM`'s message under `serve`. There the manifests stand for a cluster, so the page makes no warning of it. */
export const WITHOUT_CLUSTER = "nothing feeds OLM, since there is no cluster";

/** The body of `GET /ui/api/state`. Without the token it has only `editable`, and `GET /catalogs` tells the rest. */
export interface PageState {
  /** The Catalogs that this user may edit here. */
  editable: string[];
  catalogs?: Catalog[];
  installation?: PageInstallation | { why: string };
}

export interface PageInstallation {
  /** Changes with anything that a plan depends on. */
  fingerprint: string;
  installed: Installed[];
  /** The Catalogs that reach OLM v1, or are meant to. */
  forV1: string[];
}

/** A ClusterExtension, or a Subscription as `NAMESPACE/NAME`. */
export interface Installed {
  name: string;
  package: string;
  channels: string[];
  /** The Catalog that its bundle came from, while OLM has that one. */
  catalog?: string;
}

/** The body of `POST /ui/api/edit`. It is refused, with 409, unless the Catalog still is as the page showed it. */
export interface PageEdit {
  catalog: string;
  action: "approve" | "rollback" | "unpin";
  /** The served revision. */
  from?: string;
  /** What is to be served. For `unpin`, the proposed revision if there is one. */
  to?: string;
  reason?: string;
  skipWindows?: boolean;
  /** The impact that the page has shown. */
  accepted?: ImpactSummary;
}

/** The answer to an edit that was made. */
export interface EditResult {
  /** Why it has not had its effect. */
  problem?: string;
}
