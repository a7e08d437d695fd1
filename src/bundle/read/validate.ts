// What operator-controller's renderer refuses in a bundle that it can read.
import { quote } from "../../runtime/wording.ts";
import type { Crd } from "../crd/crd.ts";
import type { Csv } from "./csv.ts";
import type { BundleObject } from "./objects.ts";

export interface Contents {
  packageName: string;
  csv: Csv;
  crds: Crd[];
  others: BundleObject[];
}

type Webhook = Csv["spec"]["webhookdefinitions"][number];

const SUPPORTED_KINDS = new Set(
  `ClusterRole ClusterRoleBinding ConfigMap ConsoleCLIDownload ConsoleLink ConsolePlugin ConsoleQuickStart ConsoleYAMLSample
  NetworkPolicy PodDisruptionBudget PodMonitor PriorityClass PrometheusRule Role RoleBinding Secret Service ServiceAccount
  ServiceMonitor VerticalPodAutoscaler`.split(/\s+/),
);
const FORBIDDEN_GROUPS = new Set(["*", "olm.operatorframework.io"]);
const FORBIDDEN_ADMISSION_RESOURCE = /^(\*|(mutating|validating)webhookconfigurations?)$/i;
const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;

export function faultsOf(contents: Contents): string[] {
  const { packageName, csv, crds, others } = contents;
  const deployments = csv.spec.install.spec.deployments.map(({ name }) => name);
  const names = crds.map(({ name }) => name);
  const missing = csv.spec.customresourcedefinitions.owned.filter(({ name }) => !names.includes(name));
  return [
    ...repeated(deployments).map((name) => `two deployments are named ${quote(name)}`),
    ...deployments
      .filter((name) => !DNS_SUBDOMAIN.test(name))
      .map((name) => `the deployment name ${quote(name)} is no DNS subdomain`),
    ...repeated(names).map((name) => `two CRDs are named ${quote(name)}`),
    ...new Set(missing.map(({ name }) => `the owned CRD ${quote(name)} is not in the bundle`)),
    ...(packageName ? [] : ["metadata/annotations.yaml names no package"]),
    ...csv.spec.webhookdefinitions.flatMap((webhook) => webhookFaults(webhook, deployments)),
    ...repeated(
      csv.spec.webhookdefinitions.map(({ type, generateName }) => `${quote(generateName)} of type ${quote(type)}`),
    ).map((webhook) => `there are two webhooks ${webhook}`),
    ...conversionFaults(contents),
    ...others
      .filter(({ kind }) => !SUPPORTED_KINDS.has(kind))
      .map(
        ({ kind, metadata }) =>
          `${quote(metadata?.name ?? "")} is of the kind ${quote(kind)}, which a bundle may not hold`,
      ),
  ];
}

function webhookFaults({ type, generateName, deploymentName, rules }: Webhook, deployments: string[]): string[] {
  const subject = `the webhook ${quote(generateName)}`;
  const forbidden = (type === "ConversionWebhook" ? [] : rules).flatMap(({ apiGroups, resources }) => [
    ...apiGroups.filter((group) => FORBIDDEN_GROUPS.has(group)).map((group) => `the API group ${quote(group)}`),
    ...(apiGroups.includes("admissionregistration.k8s.io") ? resources : [])
      .filter((resource) => FORBIDDEN_ADMISSION_RESOURCE.test(resource))
      .map((resource) => `the resource ${quote(resource)}`),
  ]);
  return [
    ...(deployments.includes(deploymentName)
      ? []
      : [`${subject} names the missing deployment ${quote(deploymentName)}`]),
    ...(DNS_SUBDOMAIN.test(generateName) ? [] : [`the name of ${subject} is no DNS subdomain`]),
    ...forbidden.map((what) => `${subject} has a forbidden rule on ${what}`),
  ];
}

function conversionFaults({ csv, crds }: Contents): string[] {
  const converted = convertedCrds(csv);
  const owned = csv.spec.customresourcedefinitions.owned.map(({ name }) => name);
  const hasWebhook = csv.spec.webhookdefinitions.some(({ type }) => type === "ConversionWebhook");
  const isAllOnly = installModesOf(csv).join() === "AllNamespaces";
  return [
    ...(hasWebhook && !isAllOnly
      ? ["it has a conversion webhook, so AllNamespaces must be its only install mode"]
      : []),
    ...repeated(converted).map((name) => `two conversion webhooks name the CRD ${quote(name)}`),
    ...converted
      .filter((name) => !owned.includes(name))
      .map((name) => `a conversion webhook names the CRD ${quote(name)}, which is not owned`),
    ...crds
      .filter(({ name, preservesUnknownFields }) => preservesUnknownFields && converted.includes(name))
      .map(({ name }) => `the CRD ${quote(name)} has a conversion webhook, so it may not set preserveUnknownFields`),
  ];
}

export function convertedCrds({ spec }: Csv): string[] {
  return spec.webhookdefinitions.flatMap(({ type, conversionCRDs }) =>
    type === "ConversionWebhook" ? conversionCRDs : [],
  );
}

export function installModesOf({ spec }: Csv): string[] {
  return [...new Set(spec.installModes.filter(({ supported }) => supported).map(({ type }) => type))].sort();
}

function repeated(names: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(names.filter((name) => seen.size === seen.add(name).size))];
}
