import type { ChangedPath, CrdFinding, Rule } from "../api/bundle.ts";
import { quote } from "../runtime/wording.ts";
import { type Crd, storageOf } from "./crd/crd.ts";
import { changedPaths, preflight } from "./crd/preflight.ts";
import type { BundleFacts, RenderedObject } from "./facts.ts";
import { gainedRules } from "./rules.ts";

export interface Upgrade {
  /** Absent for a first install. */
  from: BundleFacts | undefined;
  to: BundleFacts;
  /** The CRDs on the cluster, as far as either bundle has them. */
  live: ReadonlyMap<string, Crd>;
  installMode: string;
}

/** All that differs. OLM stops at the first of `renderError`, `unserved` and `unsafe`, and applies nothing. */
export interface Comparison {
  /** Empty when it renders. */
  renderError: string;
  /** The CRDs of an API version that no cluster serves any more. */
  unserved: string[];
  unsafe: CrdFinding[];
  chancy: CrdFinding[];
  changedPaths: ChangedPath[];
  crdsRemoved: string[];
  /** Each object, as `Kind/name`, whose update the API server will refuse. */
  immutable: { object: string; why: string }[];
  /** By the CSV's permissions. */
  gainedRules: Rule[];
  /** By the roles among the manifests, and by a permission that reaches beyond its namespace now. */
  otherRules: Rule[];
  foreignRoles: string[];
}

export function compare({ from, to, live, installMode }: Upgrade): Comparison {
  const updated = to.crds.flatMap((crd): [Crd, Crd][] => {
    const earlier = crd.isV1 ? live.get(crd.name) : undefined;
    return earlier ? [[earlier, crd]] : [];
  });
  const checked = updated.map(([earlier, crd]) => preflight(earlier, crd));
  const kept = new Set(to.crds.map(({ name }) => name));
  return {
    renderError: renderErrorOf(to, installMode),
    unserved: to.crds.filter(({ isV1 }) => !isV1).map(({ name }) => name),
    unsafe: checked.flatMap(({ unsafe }) => unsafe),
    chancy: checked.flatMap(({ chancy }) => chancy),
    changedPaths: updated.flatMap(([earlier, crd]) => changedPaths(earlier, crd)),
    crdsRemoved: to.unreadable ? [] : (from?.crds ?? []).map(({ name }) => name).filter((name) => !kept.has(name)),
    immutable: [
      ...refusedObjects(from?.objects ?? [], to.objects),
      ...updated.flatMap(([earlier, crd]) => refusedCrd(earlier, crd)),
    ],
    ...gainsOf(from ?? to, to, installMode),
  };
}

function renderErrorOf(
  { unreadable, ownsApiServices, installModes, faults }: BundleFacts,
  installMode: string,
): string {
  if (unreadable) return unreadable;
  if (ownsApiServices) return "it owns API services";
  return installModes.includes(installMode) ? faults.join("; ") : `it does not support the install mode ${installMode}`;
}

function refusedObjects(before: RenderedObject[], after: RenderedObject[]): Comparison["immutable"] {
  const keyOf = ({ group, kind, name }: RenderedObject): string => `${group}/${kind}/${name}`;
  const earlier = new Map(before.map((object) => [keyOf(object), object.fixed]));
  return after.flatMap((object) => {
    const changed = Object.entries(earlier.get(keyOf(object)) ?? {}).find(
      ([field, hash]) => object.fixed?.[field] !== hash,
    );
    const why = changed ? `its ${changed[0]} cannot change` : object.invalid;
    return why ? { object: `${object.kind}/${object.name}`, why } : [];
  });
}

/** The preflight refuses most of these first, unless it is turned off. */
function refusedCrd(live: Crd, next: Crd): Comparison["immutable"] {
  const dropped = live.storedVersions.find((stored) => !next.versions.some(({ name }) => name === stored));
  const why = [
    live.scope !== next.scope && "its scope cannot change",
    live.kind !== next.kind && "its kind cannot change",
    dropped && `its stored version ${quote(dropped)} cannot go`,
    storageOf(next).length !== 1 && "it must have exactly one storage version",
  ].find((cause) => typeof cause === "string");
  return why ? [{ object: `CustomResourceDefinition/${next.name}`, why }] : [];
}

function gainsOf(
  from: BundleFacts,
  to: BundleFacts,
  installMode: string,
): Pick<Comparison, "gainedRules" | "otherRules" | "foreignRoles"> {
  const pooled = ({ permissions, clusterPermissions }: BundleFacts): Rule[] => [...permissions, ...clusterPermissions];
  const gained = gainedRules(pooled(from), pooled(to));
  const byRoles = gainedRules([...pooled(from), ...from.boundRules, ...gained], to.boundRules);
  const widened =
    installMode === "AllNamespaces" ? [] : gainedRules([...from.clusterPermissions, ...gained], to.clusterPermissions);
  return {
    gainedRules: gained,
    otherRules: [...byRoles, ...widened],
    foreignRoles: to.foreignRoles.filter((role) => !from.foreignRoles.includes(role)),
  };
}
