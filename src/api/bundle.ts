// What looking inside a bundle finds. The CLI's JSON and the page show these.

/** An RBAC rule, without the lists that are empty. */
export interface Rule {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
}

/** A finding of OLM's CRD preflight. */
export interface CrdFinding {
  crd: string;
  /** Such as `v1`, or `v1alpha1 -> v1` for two served versions. Like `path`, it is empty for the CRD as a whole. */
  version: string;
  path: string;
  check: string;
}

export interface ChangedPath extends Omit<CrdFinding, "check"> {
  change: "added" | "removed" | "changed";
}

export type BundleHarm = "CrdDeleted" | "UpgradeRefused" | "ImmutableChange" | "PrivilegesGained" | "BundleUnavailable";

/** What one step of a plan does, by the bundles themselves. */
export interface StepFindings {
  harms: { harm: BundleHarm; message: string }[];
  warnings: string[];
  unsafe: CrdFinding[];
  /** Only the topmost of each subtree, and at most 200. */
  changedPaths: ChangedPath[];
  gainedRules: Rule[];
}

export function describeFinding({ crd, version, path, check }: CrdFinding): string {
  return `${[crd, version, path].filter(Boolean).join(" ")} (${check})`;
}

export function describeRule({ verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs }: Rule): string {
  const kinds = apiGroups.flatMap((group) => resources.map((resource) => (group ? `${resource}.${group}` : resource)));
  const named = resourceNames ? ` named ${resourceNames.join(", ")}` : "";
  return `${verbs.join(", ")} on ${[...kinds, ...(nonResourceURLs ?? [])].join(", ")}${named}`;
}
