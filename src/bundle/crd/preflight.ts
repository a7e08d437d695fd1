// operator-controller's CRD preflight, which is sigs.k8s.io/crdify with descriptions and new enum values allowed.
import type { ChangedPath, CrdFinding } from "../../api/bundle.ts";
import type { Crd } from "./crd.ts";
import { flatten, MAXIMA, MINIMA, type SchemaNode } from "./schema.ts";

export interface Preflight {
  unsafe: CrdFinding[];
  /** Old mismatches between served versions, which OLM forgives only when a random order happens to repeat. */
  chancy: CrdFinding[];
}

/** `detail` tells two findings of one check apart, as the values in OLM's message do. */
interface Mismatch extends Omit<CrdFinding, "crd"> {
  detail: unknown[];
}

type Version = Crd["versions"][number];

export function preflight(live: Crd, next: Crd): Preflight {
  const whole = (check: string): Omit<CrdFinding, "crd"> => ({ version: "", path: "", check });
  const kept = new Set(next.versions.map(({ name }) => name));
  const ofEach = sameVersions(live, next).flatMap(([before, after]) => {
    const [older, newer] = [flatten(before.schema), flatten(after.schema)];
    const removed = [...older.keys()].filter((path) => !newer.has(path));
    return [
      ...removed.map((path) => ({ version: after.name, path, check: "existingFieldRemoval" })),
      ...mismatches(after.name, older, newer),
    ];
  });
  const between = next.hasConversionWebhook ? [] : betweenServed(next);
  const known = new Set((between.length > 0 ? betweenServed(live) : []).map((each) => JSON.stringify(each)));
  const isKnown = (each: Mismatch): boolean => known.has(JSON.stringify(each));
  const finding = ({ version, path, check }: Omit<CrdFinding, "crd">): CrdFinding => ({
    crd: next.name,
    version,
    path,
    check,
  });
  return {
    unsafe: [
      ...(live.scope === next.scope ? [] : [whole("scope")]),
      ...(live.storedVersions.every((name) => kept.has(name)) ? [] : [whole("storedVersionRemoval")]),
      ...ofEach,
      ...between.filter((each) => !isKnown(each)),
    ].map(finding),
    chancy: between.filter((each) => isKnown(each) && each.check === "required" && each.detail.length > 1).map(finding),
  };
}

/** For people: where the schemas differ, without what lies below an added or a removed path. */
export function changedPaths(live: Crd, next: Crd): ChangedPath[] {
  return sameVersions(live, next).flatMap(([before, after]) => {
    const changed: ChangedPath[] = [];
    const visit = (path: string, older: SchemaNode | undefined, newer: SchemaNode | undefined): void => {
      const note = (change: ChangedPath["change"]): number =>
        changed.push({ crd: next.name, version: after.name, path, change });
      if (!older || !newer) return void note(older ? "removed" : "added");
      if (JSON.stringify({ ...older, children: 0 }) !== JSON.stringify({ ...newer, children: 0 })) note("changed");
      const [was, is] = [new Map(older.children), new Map(newer.children)];
      for (const part of new Set([...was.keys(), ...is.keys()])) visit(`${path}.${part}`, was.get(part), is.get(part));
    };
    if (before.schema || after.schema) visit("^", before.schema, after.schema);
    return changed;
  });
}

function sameVersions(live: Crd, next: Crd): [Version, Version][] {
  return next.versions.flatMap((after): [Version, Version][] => {
    const before = live.versions.find(({ name }) => name === after.name);
    return before ? [[before, after]] : [];
  });
}

/** Each served version, as the old one, against every higher one. */
function betweenServed({ versions }: Crd): Mismatch[] {
  const served = versions.filter((version) => version.served).sort((a, b) => compareVersionNames(a.name, b.name));
  const flat = served.length > 1 ? served.map(({ name, schema }) => ({ name, nodes: flatten(schema) })) : [];
  return flat.flatMap((lower, index) =>
    flat.slice(index + 1).flatMap((higher) => mismatches(`${lower.name} -> ${higher.name}`, lower.nodes, higher.nodes)),
  );
}

/** Kubernetes' order: other names, then all alphas, all betas and all stable versions. */
function compareVersionNames(a: string, b: string): number {
  const [first, second] = [a, b].map((name) => {
    const [, major, stage, minor] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? [];
    return major ? [stage === "alpha" ? 0 : stage === "beta" ? 1 : 2, Number(major), Number(minor ?? 0)] : undefined;
  });
  if (!first || !second) return Number(!!first) - Number(!!second) || (a < b ? 1 : -1);
  return first.map((number, index) => number - (second[index] ?? 0)).find(Boolean) ?? 0;
}

/** Only old paths are looked at, and one that is gone is compared with an empty node. */
function mismatches(version: string, older: Map<string, SchemaNode>, newer: Map<string, SchemaNode>): Mismatch[] {
  return [...older].flatMap(([path, node]) =>
    failedChecks(node, newer.get(path) ?? {}).map(([check, detail]) => ({ version, path, check, detail })),
  );
}

function failedChecks(a: SchemaNode, b: SchemaNode): [check: string, detail: unknown[]][] {
  const failed: [string, unknown[]][] = [];
  for (const key of ["type", "default", "pattern", "nullable"] as const) {
    if (a[key] !== b[key]) failed.push([key, [a[key], b[key]]]);
  }
  for (const key of MAXIMA) if ((b[key] ?? Infinity) < (a[key] ?? Infinity)) failed.push([key, [a[key], b[key]]]);
  for (const key of MINIMA) if ((b[key] ?? -Infinity) > (a[key] ?? -Infinity)) failed.push([key, [a[key], b[key]]]);

  const required = lacking(b.required, a.required);
  if (required.length > 0) failed.push(["required", required]);
  const values = a.enum ? lacking(a.enum, b.enum) : lacking(b.enum, []);
  if (values.length > 0) failed.push(["enum", [!a.enum, ...values]]);
  const [lost, gained] = [lacking(a.oneOf, b.oneOf), lacking(b.oneOf, a.oneOf)];
  if (lost.length + gained.length > 0) failed.push(["oneOf", [!a.oneOf, lost, lost.length > 0 ? [] : gained]]);
  if (a.rest !== b.rest) failed.push(["unhandled", [a.rest, b.rest]]);
  return failed;
}

/** Those of `items` that `others` lacks, sorted. */
function lacking(items: string[] | undefined, others: string[] | undefined): string[] {
  if (!items) return [];
  const known = new Set(others);
  return [...new Set(items)].filter((item) => !known.has(item)).sort();
}
