// What may go wrong on this cluster in particular. None of it holds an update.
import type { Rule } from "../../api/bundle.ts";
import { compareCores, parseVersion, type Version } from "../../fbc/versions/version.ts";
import type { Installer } from "../../plan/route.ts";
import { firstFew, printable, quote } from "../../runtime/wording.ts";
import { flatten } from "../crd/schema.ts";
import type { BundleFacts } from "../facts.ts";
import { partsOf } from "../rules.ts";
import type { Access, Surroundings } from "./ports.ts";

const MAX_ACCESSES = 200;
const RBAC = "rbac.authorization.k8s.io";
const CLUSTER_SCOPED = /^(Cluster|Console|CustomResourceDefinition|PriorityClass)|WebhookConfiguration$/;

export interface Step {
  name: string;
  extension: Installer;
  from: BundleFacts | undefined;
  to: BundleFacts;
  gainedRules: Rule[];
}

export async function warningsOf(step: Step, surroundings: Surroundings): Promise<string[]> {
  const { name, from, to } = step;
  const warnings: string[] = [];
  const kube = to.minKubeVersion && (await surroundings.kubeVersion?.());
  if (kube && compareLoosely(to.minKubeVersion, kube, 3) > 0) {
    const result = step.extension.isV0 ? "its CSV will stay Pending" : "OLM installs it all the same";
    warnings.push(
      `${quote(name)} needs Kubernetes ${printable(to.minKubeVersion ?? "")}, and this cluster has ${kube}; ${result}`,
    );
  }
  const openShift = to.maxOpenShiftVersion && (await surroundings.openShiftVersion?.());
  const blocks = (facts: BundleFacts | undefined): boolean =>
    !!openShift && !!facts?.maxOpenShiftVersion && !(compareLoosely(facts.maxOpenShiftVersion, openShift, 2) > 0);
  if (blocks(to) && !blocks(from)) {
    warnings.push(
      `${quote(name)} allows OpenShift up to ${printable(to.maxOpenShiftVersion ?? "")}, so it will block this cluster's next minor upgrade`,
    );
  }
  return [...warnings, ...(await accountWarnings(step, surroundings))];
}

/** NaN when either is no version. */
function compareLoosely(a: string | undefined, b: string, numbers: number): number {
  const [first, second] = [a, b].map((text): Version | undefined => {
    const [, major, minor = 0, patch = 0] = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?/.exec(text ?? "") ?? [];
    return parseVersion(`${major}.${minor}.${patch}`);
  });
  return first && second ? compareCores(first, second, numbers) : Number.NaN;
}

async function accountWarnings(step: Step, surroundings: Surroundings): Promise<string[]> {
  const { account } = step.extension;
  if (!account || !surroundings.denied || !(await usesAccounts(surroundings))) return [];
  const deniedOf = async (accesses: Access[]): Promise<Access[]> =>
    (accesses.length > 0 && (await surroundings.denied?.(account, accesses.slice(0, MAX_ACCESSES)))) || [];
  // One question spares the rest where the account is cluster-admin.
  if ((await deniedOf([{ verb: "*", group: "*", resource: "*" }])).length === 0) return [];
  const granted = step.gainedRules.flatMap(partsOf).flatMap(accessOfRule);
  const mayGrant =
    granted.length === 0 ||
    (await deniedOf(["escalate", "bind"].map((verb) => ({ verb, group: RBAC, resource: "clusterroles" })))).length ===
      0;
  const lacking = await deniedOf([...neededToApply(step, account.namespace), ...(mayGrant ? [] : granted)]);
  if (lacking.length === 0) return [];
  const list = lacking.map(({ verb, group, resource, name }) =>
    printable(`${verb} ${resource}${group && `.${group}`}${name ? ` ${name}` : ""}`),
  );
  return [
    `the installer account ${quote(account.name)} may not ${firstFew(list, 5)}, so ${quote(step.name)} may be left half applied`,
  ];
}

/** From operator-controller 1.11 on, the account is optional and ignored. */
async function usesAccounts(surroundings: Surroundings): Promise<boolean> {
  const crd = await surroundings.crd?.("clusterextensions.olm.operatorframework.io");
  return (
    typeof crd === "object" &&
    crd.versions.some(({ schema }) => flatten(schema).get("^.spec")?.required?.includes("serviceAccount"))
  );
}

/** Only what the earlier bundle did not need. */
function neededToApply({ from, to }: Step, namespace: string): Access[] {
  const accessesOf = (facts: BundleFacts | undefined): Access[] =>
    [
      ...(facts?.objects ?? []),
      ...(facts?.crds ?? []).map(({ name }) => ({
        group: "apiextensions.k8s.io",
        kind: "CustomResourceDefinition",
        name,
      })),
    ].flatMap(({ group, kind, name }) => {
      const type = { group, resource: kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se") + "s" };
      const place = { ...type, namespace: CLUSTER_SCOPED.test(kind) ? undefined : namespace };
      return [
        ...["list", "watch"].map((verb) => ({ verb, ...type })),
        { verb: "create", ...place },
        ...["get", "update", "patch", "delete"].map((verb) => ({ verb, ...place, name })),
      ];
    });
  const known = new Set(accessesOf(from).map((access) => JSON.stringify(access)));
  return accessesOf(to).filter((access) => known.size < known.add(JSON.stringify(access)).size);
}

function accessOfRule({
  verbs: [verb = ""],
  apiGroups: [group] = [],
  resources: [resource = ""] = [],
  resourceNames: [name] = [],
}: Rule): Access[] {
  return group === undefined ? [] : [{ verb, group, resource, name }];
}
