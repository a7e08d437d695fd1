// The objects that a bundle becomes, as far as an upgrade can trip over them.
import * as z from "zod";
import { hashOf } from "../../runtime/hash.ts";
import type { BundleFacts, RenderedObject } from "../facts.ts";
import { type Csv, rules } from "./csv.ts";
import type { BundleObject } from "./objects.ts";

const roleRef = z.object({ kind: z.string(), name: z.string() });
const field = (object: unknown, key: string): unknown => (object as Record<string, unknown> | undefined)?.[key];

/** By kind, the fields that the API server lets nobody change. */
const FIXED: Record<string, (object: BundleObject) => Record<string, unknown>> = {
  RoleBinding: (object) => ({ roleRef: roleRef.safeParse(object.roleRef).data }),
  ClusterRoleBinding: (object) => ({ roleRef: roleRef.safeParse(object.roleRef).data }),
  Service: ({ spec }) => ({ clusterIP: field(spec, "clusterIP") || undefined }),
  PriorityClass: ({ value = 0, preemptionPolicy = "PreemptLowerPriority" }) => ({ value, preemptionPolicy }),
  Secret: ({ type = "Opaque", immutable, data, stringData }) => ({
    type,
    data: immutable ? [data, stringData] : undefined,
  }),
  ConfigMap: ({ immutable, data, binaryData }) => ({ data: immutable ? [data, binaryData] : undefined }),
};

export function renderedObjects({ spec }: Csv, others: BundleObject[]): RenderedObject[] {
  const { deployments, permissions, clusterPermissions } = spec.install.spec;
  const accounts = new Set(
    [...permissions, ...clusterPermissions].map(({ serviceAccountName }) => serviceAccountName || "default"),
  );
  accounts.delete("default");
  const admission = spec.webhookdefinitions.filter(({ type }) => type !== "ConversionWebhook");
  const served = new Set(spec.webhookdefinitions.map(({ deploymentName }) => deploymentName));
  return [
    ...deployments.map(deploymentOf),
    ...[...accounts].map((name) => ({ group: "", kind: "ServiceAccount", name })),
    ...[...served].map((name) => ({ group: "", kind: "Service", name: `${name.replaceAll(".", "-")}-service` })),
    ...admission.map(({ type, generateName: name }) => {
      const kind = type.replace("AdmissionWebhook", "WebhookConfiguration");
      return { group: "admissionregistration.k8s.io", kind, name };
    }),
    ...others.map((object) => {
      const { apiVersion, kind, metadata } = object;
      const group = apiVersion?.includes("/") ? (apiVersion.split("/")[0] ?? "") : "";
      return {
        group,
        kind,
        name: metadata?.name ?? "",
        fixed: hashes(Object.hasOwn(FIXED, kind) ? FIXED[kind]?.(object) : {}),
      };
    }),
  ];
}

function deploymentOf({
  name,
  spec: { selector, template },
}: Csv["spec"]["install"]["spec"]["deployments"][number]): RenderedObject {
  const matches = Object.entries(selector.matchLabels).every(([key, value]) => template.metadata.labels[key] === value);
  const invalid = matches ? undefined : "its selector does not match the labels of its pods";
  return { group: "apps", kind: "Deployment", name, fixed: hashes({ selector }), invalid };
}

function hashes(fields: Record<string, unknown> = {}): RenderedObject["fixed"] {
  const set = Object.entries(fields).filter(([, value]) => value !== undefined);
  return set.length > 0 ? Object.fromEntries(set.map(([key, value]) => [key, hashOf(value)])) : undefined;
}

/** A role that nothing binds grants nothing, unless it is aggregated into another. */
export function grantsOf(others: BundleObject[]): Pick<BundleFacts, "boundRules" | "foreignRoles"> {
  const bound = new Set(
    others.flatMap((object) => {
      const role = object.kind.endsWith("RoleBinding") ? roleRef.safeParse(object.roleRef).data : undefined;
      return role ? `${role.kind}/${role.name}` : [];
    }),
  );
  const roles = others.filter(({ kind }) => kind === "Role" || kind === "ClusterRole");
  const nameOf = ({ kind, metadata }: BundleObject): string => `${kind}/${metadata?.name}`;
  const isAggregated = ({ metadata }: BundleObject): boolean =>
    Object.keys(metadata?.labels ?? {}).some((label) => label.includes("aggregate-to-"));
  const defined = new Set(roles.map(nameOf));
  return {
    boundRules: roles
      .filter((role) => bound.has(nameOf(role)) || isAggregated(role))
      .flatMap((role) => rules.safeParse(role.rules).data ?? []),
    foreignRoles: [...bound].filter((name) => !defined.has(name)).sort(),
  };
}
