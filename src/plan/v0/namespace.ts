// What OLM v0's resolver reads of a cluster.
import * as z from "zod";
import { byName } from "../../fbc/order.ts";
import { oneLine } from "../../runtime/printable.ts";
import { quote } from "../../runtime/wording.ts";
import type { Property } from "./bundle.ts";
import {
  type CsvObject,
  type GroupObject,
  HIDES_GLOBAL,
  PROPERTIES,
  type SubscriptionObject,
  type V0Objects,
} from "./objects.ts";

export interface Subscription {
  name: string;
  package: string;
  /** `NAMESPACE/NAME` */
  source: string;
  /** Empty for any channel. */
  channel: string;
  startingCsv?: string;
  isManual?: true;
  installedCsv?: string;
  /** What OLM chose last. While that is not installed, its InstallPlan is waiting. */
  currentCsv?: string;
}

export interface Csv {
  name: string;
  version: string;
  properties: Property[];
}

/** How a Subscription gets on, which has no bearing on what OLM chooses. */
export interface Progress {
  /** OLM's own words. */
  error?: string;
  isRollingOut?: true;
}

export interface Namespace {
  name: string;
  subscriptions: Subscription[];
  csvs: Csv[];
  /** By the Subscription's name. */
  progress: Record<string, Progress>;
  /** Why OLM resolves nothing here, whatever the catalogs say. */
  fault?: string;
  /** Whether its OperatorGroup hides the global namespace's sources. */
  hidesGlobal?: true;
  /** What its OperatorGroup asks of an operator, where that is known. */
  installMode?: string;
  /** What manifests leave open: what is installed at all, or all of it but the names. */
  lacks?: "status" | "csvs";
}

const FAILURES = new Set(["ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed", "InstallPlanMissing"]);

const annotation = z.object({ properties: z.array(z.object({ type: z.string(), value: z.unknown() })).nullish() });

/** Those with a Subscription, by name. */
export function namespacesOf({ subscriptions, csvs, groups, isFromFiles }: V0Objects): Namespace[] {
  const csvsIn = byNamespace(csvs.filter((csv) => !isCopy(csv)));
  const groupsIn = groups && byNamespace(groups);
  return [...byNamespace(subscriptions)]
    .map(([name, own]): Namespace => {
      const installed = csvsIn.get(name) ?? [];
      const group = groupsIn && (!isFromFiles || groupsIn.has(name)) ? (groupsIn.get(name) ?? []) : undefined;
      const lacks = own.some(({ status }) => status?.installedCSV) ? "csvs" : "status";
      return {
        name,
        ...contentsOf(own, installed),
        ...(group && termsOf(name, group)),
        ...(isFromFiles && installed.length === 0 && { lacks }),
      };
    })
    .sort(byName);
}

function byNamespace<T extends { metadata: { namespace: string } }>(objects: readonly T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>(objects.map(({ metadata }) => [metadata.namespace, []]));
  for (const object of objects) groups.get(object.metadata.namespace)?.push(object);
  return groups;
}

function isCopy({ metadata: { namespace, labels, annotations }, status }: CsvObject): boolean {
  const home = annotations["olm.operatorNamespace"] ?? namespace;
  return labels["olm.copiedFrom"] !== undefined || status.reason === "Copied" || home !== namespace;
}

function termsOf(namespace: string, groups: GroupObject[]): Pick<Namespace, "fault" | "hidesGlobal" | "installMode"> {
  const [group] = groups;
  if (!group || groups.length > 1) return { fault: `it has ${groups.length} OperatorGroups, and needs exactly one` };
  const [first, second] = group.spec.targetNamespaces;
  const single = first === namespace ? "OwnNamespace" : "SingleNamespace";
  const unlisted = group.spec.selector ? undefined : "AllNamespaces";
  return {
    ...(group.metadata.annotations[HIDES_GLOBAL] === "true" && { hidesGlobal: true }),
    installMode: second ? "MultiNamespace" : first ? single : unlisted,
  };
}

/** A CSV that is being replaced counts as gone, since OLM resolves nothing until it is. */
function contentsOf(
  objects: SubscriptionObject[],
  all: CsvObject[],
): Pick<Namespace, "subscriptions" | "csvs" | "progress" | "fault"> {
  const successors = new Map(all.map(({ metadata, spec }) => [spec.replaces, metadata.name]));
  const live = all.filter(({ metadata: { name } }) => (successors.get(name) ?? name) === name);
  const named = new Map(live.map((csv) => [csv.metadata.name, csv]));
  const subscriptions = objects.map((object) => subscriptionOf(object, named)).sort(byName);
  const installed = new Map(subscriptions.map(({ name, installedCsv = "" }) => [name, named.get(installedCsv)]));
  const progress = Object.fromEntries(
    objects.map((object) => [object.metadata.name, progressOf(object, installed.get(object.metadata.name))]),
  );
  const csvs = live.map((csv) => ({ csv, properties: propertiesOf(csv, subscriptions) }));
  const broken = csvs.find(({ properties }) => !properties)?.csv.metadata.name;
  return {
    subscriptions,
    csvs: csvs
      .map(({ csv, properties = [] }) => ({ name: csv.metadata.name, version: csv.spec.version, properties }))
      .sort(byName),
    progress,
    ...(broken && { fault: `the annotation ${PROPERTIES} of the CSV ${quote(broken)} is malformed` }),
  };
}

function subscriptionOf({ metadata, spec, status }: SubscriptionObject, csvs: Map<string, CsvObject>): Subscription {
  const { installedCSV = "", currentCSV = "" } = status ?? {};
  return {
    name: metadata.name,
    package: spec.name,
    source: `${spec.sourceNamespace}/${spec.source}`,
    channel: spec.channel,
    startingCsv: spec.startingCSV || undefined,
    ...(spec.installPlanApproval === "Manual" && { isManual: true }),
    installedCsv: (csvs.has(currentCSV) && !csvs.has(installedCSV) ? currentCSV : installedCSV) || undefined,
    currentCsv: currentCSV || undefined,
  };
}

function progressOf({ status }: SubscriptionObject, csv: CsvObject | undefined): Progress {
  const failure = status?.conditions.find((it) => FAILURES.has(it.type) && it.status === "True");
  const { phase = "", reason = "", message = "" } = csv?.status ?? {};
  const isFailing = phase === "Failed" || (phase === "Pending" && reason === "RequirementsNotMet");
  const error = failure ? failure.message || failure.reason : isFailing ? message || reason : undefined;
  return { ...(error && { error: oneLine(error) }), ...(phase && phase !== "Succeeded" && { isRollingOut: true }) };
}

/** Undefined where the annotation is malformed. Without one, the CSV's own APIs and its Subscription stand in. */
function propertiesOf({ metadata, spec }: CsvObject, subscriptions: Subscription[]): Property[] | undefined {
  const written = metadata.annotations[PROPERTIES];
  try {
    if (written !== undefined) return annotation.parse(JSON.parse(written)).properties ?? [];
  } catch {
    return undefined;
  }
  const listed = (side: "owned" | "required", type: string): Property[] =>
    [
      ...spec.customresourcedefinitions[side].map((crd) => ({ ...crd, group: crd.name.replace(/^[^.]*\./, "") })),
      ...spec.apiservicedefinitions[side],
    ].map(({ group, kind, version }) => ({ type, value: { group, kind, version } }));
  const packages = new Set(subscriptions.filter((it) => it.installedCsv === metadata.name).map((it) => it.package));
  const identity = [...packages].map((packageName) => ({ packageName, version: spec.version }));
  return [
    ...listed("owned", "olm.gvk"),
    ...listed("required", "olm.gvk.required"),
    ...(identity.length === 1 ? [{ type: "olm.package", value: identity[0] }] : []),
  ];
}
