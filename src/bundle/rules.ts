import type { Rule } from "../api/bundle.ts";

/** Comparing takes a rule apart into one for each verb, group, resource and name. */
export const MAX_RULE_PARTS = 100_000;

const RBAC = "rbac.authorization.k8s.io";
const WRITES = new Set(["create", "update", "patch", "delete", "deletecollection"]);
const POWERFUL_VERBS = new Set(["escalate", "bind", "impersonate"]);
const POWERFUL_CORE_RESOURCES = new Set([
  "secrets",
  "pods/exec",
  "pods/attach",
  "serviceaccounts/token",
  "nodes/proxy",
]);

export function countOfParts(rules: Rule[]): number {
  const partsOf = ({
    verbs,
    apiGroups = [],
    resources = [],
    resourceNames = [""],
    nonResourceURLs = [],
  }: Rule): number =>
    verbs.length * (apiGroups.length * resources.length * resourceNames.length + nonResourceURLs.length);
  return rules.reduce((sum, rule) => sum + partsOf(rule), 0);
}

/** One rule for each verb, group, resource and name, or for each verb and URL. */
export function partsOf({ verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }: Rule): Rule[] {
  const names = resourceNames?.map((name) => ({ resourceNames: [name] })) ?? [{}];
  const targets = [
    ...apiGroups.flatMap((group) =>
      resources.flatMap((resource) => names.map((name) => ({ apiGroups: [group], resources: [resource], ...name }))),
    ),
    ...nonResourceURLs.map((url) => ({ nonResourceURLs: [url] })),
  ];
  return targets.flatMap((target) => verbs.map((verb) => ({ verbs: [verb], ...target })));
}

/** What `wanted` grants and `held` does not, by Kubernetes' own comparison, with one rule for each resource. */
export function gainedRules(held: Rule[], wanted: Rule[]): Rule[] {
  const exact = new Set(held.flatMap(partsOf).map((part) => JSON.stringify(part)));
  const wider = held.filter(isWider);
  const gained = new Map<string, Rule>();
  for (const part of wanted.flatMap(partsOf)) {
    const { verbs, resourceNames: _, ...unnamed } = part;
    const isHeld =
      [part, { verbs, ...unnamed }].some((it) => exact.has(JSON.stringify(it))) ||
      wider.some((rule) => covers(rule, part));
    if (isHeld) continue;
    const key = JSON.stringify({ ...part, verbs: [] });
    gained.set(key, { ...part, verbs: [...new Set([...(gained.get(key)?.verbs ?? []), ...verbs])] });
  }
  return [...gained.values()];
}

function isWider({ verbs, apiGroups = [], resources = [], nonResourceURLs = [] }: Rule): boolean {
  return [...verbs, ...apiGroups, ...resources, ...nonResourceURLs].some((word) => word.includes("*"));
}

function covers(
  rule: Rule,
  { verbs: [verb], apiGroups: [group] = [], resources: [resource] = [], resourceNames, nonResourceURLs }: Rule,
): boolean {
  const has = (words: string[] | undefined, word: string | undefined): boolean =>
    !!words?.some((each) => each === "*" || each === word);
  if (!has(rule.verbs, verb)) return false;
  const [url] = nonResourceURLs ?? [];
  if (url !== undefined)
    return !!rule.nonResourceURLs?.some(
      (each) => each === url || (each.endsWith("*") && url.startsWith(each.replace(/\*+$/, ""))),
    );
  const anyParent = resource?.includes("/") && rule.resources?.includes(resource.replace(/^[^/]*/, "*"));
  const isNamed = !rule.resourceNames || rule.resourceNames.some((name) => name === resourceNames?.[0]);
  return has(rule.apiGroups, group) && (has(rule.resources, resource) || !!anyParent) && isNamed;
}

/** Whether a rule of one resource is a means to take the cluster over. */
export function isPowerful(rule: Rule): boolean {
  const { verbs, apiGroups: [group] = [], resources: [resource = ""] = [] } = rule;
  return (
    [...verbs, group, resource, ...(rule.nonResourceURLs ?? [])].some(
      (word) => word === "*" || word?.startsWith("*/"),
    ) ||
    verbs.some((verb) => POWERFUL_VERBS.has(verb) || (group === RBAC && WRITES.has(verb))) ||
    (group === "" && POWERFUL_CORE_RESOURCES.has(resource))
  );
}
