import type { Rule } from "../api/bundle.ts";
import type { Crd } from "./crd/crd.ts";

/** Raise it whenever the same bundle would give other facts, so that cached ones are not used. */
export const FACTS_VERSION = 1;

/** All that matters of a registry+v1 bundle. It is JSON, and a small part of the bundle's size. */
export interface BundleFacts {
  /** Why OLM cannot read it at all. The rest is then empty. */
  unreadable?: string;
  /** What keeps it from rendering, whatever the extension's configuration. */
  faults: string[];
  ownsApiServices: boolean;
  installModes: string[];
  crds: Crd[];
  /** What is rendered beside the CRDs and the CSV's own roles. */
  objects: RenderedObject[];
  /** The CSV's `permissions`, which hold cluster-wide when all namespaces are watched. */
  permissions: Rule[];
  clusterPermissions: Rule[];
  /** What the roles among its manifests grant, where it binds or aggregates them. */
  boundRules: Rule[];
  /** The roles that it binds but does not define, as `Kind/name`. */
  foreignRoles: string[];
  minKubeVersion?: string;
  maxOpenShiftVersion?: string;
}

export interface RenderedObject {
  group: string;
  kind: string;
  name: string;
  /** A hash of each field that the API server lets nobody change. */
  fixed?: Record<string, string>;
  /** Why the API server will refuse it. */
  invalid?: string;
}

export const NO_FACTS: BundleFacts = {
  faults: [],
  ownsApiServices: false,
  installModes: [],
  crds: [],
  objects: [],
  permissions: [],
  clusterPermissions: [],
  boundRules: [],
  foreignRoles: [],
};
