// From what differs between two bundles to what OLM does about it, in words.
import {
  type BundleHarm,
  type CrdFinding,
  describeFinding,
  describeRule,
  type StepFindings,
} from "../../api/bundle.ts";
import { countOf, firstFew, printable, quote } from "../../runtime/wording.ts";
import type { Comparison } from "../compare.ts";
import { isPowerful } from "../rules.ts";

const MAX_CHANGED_PATHS = 200;

/** Roles of Kubernetes and OpenShift that operators commonly bind, and that give no power over others. */
const TAME_ROLES = new Set([
  ...["view", "system:auth-delegator", "system:discovery", "system:monitoring", "cluster-monitoring-view"].map(
    (name) => `ClusterRole/${name}`,
  ),
  "Role/extension-apiserver-authentication-reader",
]);

/** `subjects` tell one harm from another of its kind, whichever bundle brings it. */
export interface FoundHarm {
  harm: BundleHarm;
  message: string;
  subjects: string[];
}

export interface Judged extends Omit<StepFindings, "harms"> {
  harms: FoundHarm[];
}

export interface Circumstances {
  /** The new bundle's. */
  name: string;
  skipsPreflight?: boolean;
  /** The dropped CRDs that OLM will delete, with the number of their resources where it is known. */
  deleted: { name: string; resources?: number }[];
}

export const NOTHING_FOUND: Judged = { harms: [], warnings: [], unsafe: [], changedPaths: [], gainedRules: [] };

/** Whether OLM goes no further. */
export function isStuck({ harms }: Judged): boolean {
  return harms.some(({ harm }) => harm !== "CrdDeleted" && harm !== "PrivilegesGained");
}

export function judge(comparison: Comparison, { name, skipsPreflight, deleted }: Circumstances): Judged {
  const { changedPaths, gainedRules, otherRules, immutable } = comparison;
  const bundle = quote(name);
  const [unsafe, chancy] = skipsPreflight ? [[], []] : [comparison.unsafe, comparison.chancy];
  const shown = {
    unsafe,
    changedPaths: changedPaths.slice(0, MAX_CHANGED_PATHS),
    gainedRules: [...gainedRules, ...otherRules],
  };
  const refusal = refusalOf({ ...comparison, unsafe });
  if (refusal)
    return {
      ...shown,
      warnings: [],
      harms: [{ harm: "UpgradeRefused", message: `OLM will refuse ${bundle}: ${refusal}`, subjects: [] }],
    };

  const halfApplied = immutable.map(
    ({ object, why }): FoundHarm => ({
      harm: "ImmutableChange",
      message: `${bundle} will be left half applied: the API server refuses ${printable(object)}, since ${why}`,
      subjects: [object],
    }),
  );
  // Helm deletes only once every update has succeeded.
  const deletions = (immutable.length > 0 ? [] : deleted).map(
    ({ name: crd, resources }): FoundHarm => ({
      harm: "CrdDeleted",
      message: `${bundle} drops the CRD ${quote(crd)}, so OLM will delete it, and with it ${resources === undefined ? "every resource" : `the ${countOf(resources, "resource")}`} of that kind`,
      subjects: [crd],
    }),
  );
  const warnings =
    chancy.length > 0
      ? [`${bundle} may be refused, at random, for an old mismatch between served versions: ${listOf(chancy)}`]
      : [];
  return { ...shown, warnings, harms: [...halfApplied, ...deletions, ...privilegesOf(comparison, bundle)] };
}

function refusalOf({ renderError, unserved, unsafe }: Comparison): string | undefined {
  if (renderError) return printable(renderError);
  if (unserved.length > 0) return `no cluster serves the API version of its CRD ${firstFew(unserved.map(quote))}`;
  return unsafe.length > 0 ? `it fails the CRD preflight: ${listOf(unsafe)}` : undefined;
}

export function listOf(findings: CrdFinding[]): string {
  return printable(firstFew(findings.map(describeFinding)));
}

function privilegesOf({ gainedRules, otherRules, foreignRoles }: Comparison, bundle: string): FoundHarm[] {
  const rules = [...gainedRules, ...otherRules].filter(isPowerful).map(describeRule);
  const roles = foreignRoles.filter((role) => !TAME_ROLES.has(role)).map((role) => `a binding to ${role}`);
  const subjects = [...rules, ...roles].map((each) => printable(each));
  return subjects.length > 0
    ? [
        {
          harm: "PrivilegesGained",
          message: `${bundle} gains ${firstFew(subjects.map((each) => `[${each}]`))}`,
          subjects,
        },
      ]
    : [];
}
