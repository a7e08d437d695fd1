import type { CatalogSpec } from "./spec.ts";
import type { CatalogStatus } from "./status.ts";

export const GROUP = "catalogd.operatorframework.io";
export const VERSION = "v1beta1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const CATALOGS_PATH = `/apis/${API_VERSION}/catalogs`;

/** A new value asks for the source to be resolved now; `status.lastHandledRefresh` echoes it. */
export const REFRESH_ANNOTATION = `${GROUP}/refresh`;

/** Every token must be for this audience, so that nobody hands the service an API credential. */
export const TOKEN_AUDIENCE = "catalog-unpacker";

export interface Catalog {
  metadata: {
    name: string;
    uid: string;
    generation: number;
    resourceVersion: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
  };
  spec: CatalogSpec;
  status: CatalogStatus;
  /** From `metadata.managedFields`, who last set each of these fields of `spec.publish`. */
  managers?: { approvedDigest?: string; pinnedDigest?: string };
}
