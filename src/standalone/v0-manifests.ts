// OLM v0's objects among manifests.
import * as z from "zod";
import type { V0Cluster } from "../guard/v0/account.ts";
import type { CatalogSource } from "../guard/v0/catalog-source.ts";
import {
  type CsvObject,
  csvObject,
  type GroupObject,
  groupObject,
  type SubscriptionObject,
  subscriptionObject,
} from "../plan/v0/objects.ts";
import { type Keys, keysOf, nearestName } from "../runtime/unknown-keys.ts";
import { quote } from "../runtime/wording.ts";
import type { KubernetesObject } from "./manifest-files.ts";
import { parseAs } from "../runtime/parse-as.ts";
import { OBJECT_KEYS, refuseUnknownFields } from "./olm-fields.ts";

export interface V0Manifests extends V0Cluster {
  subscriptions: SubscriptionObject[];
  csvs: CsvObject[];
  groups: GroupObject[];
  sources: CatalogSource[];
}

const GROUP = "operators.coreos.com";
const KINDS = ["Subscription", "ClusterServiceVersion", "CatalogSource", "OperatorGroup"];

const SUBSCRIPTION_KEYS: Keys = {
  ...OBJECT_KEYS,
  spec: keysOf("name", "source", "sourceNamespace", "channel", "startingCSV", "installPlanApproval", "config"),
  status: true,
};
const SOURCE_KEYS: Keys = {
  ...OBJECT_KEYS,
  spec: {
    ...keysOf("sourceType", "priority", "configMap", "address", "image", "grpcPodConfig", "updateStrategy", "secrets"),
    ...keysOf("runAsRoot", "displayName", "description", "publisher", "icon"),
  },
  status: true,
};
const GROUP_KEYS: Keys = {
  ...OBJECT_KEYS,
  spec: keysOf("selector", "targetNamespaces", "serviceAccountName", "staticProvidedAPIs", "upgradeStrategy"),
  status: true,
};

const approval = z.object({ spec: z.object({ installPlanApproval: z.enum(["Automatic", "Manual"]).optional() }) });
const sourceObject = z.object({
  metadata: z.object({ name: z.string(), namespace: z.string().default("") }),
  spec: z.object({ priority: z.int().optional(), image: z.string().optional(), address: z.string().optional() }),
});

export function noV0Manifests(): V0Manifests {
  return { subscriptions: [], csvs: [], groups: [], sources: [], isFromFiles: true };
}

/** Gives whether it is one of OLM v0's. Other projects have a kind Subscription too. */
export function addV0Object(manifests: V0Manifests, object: KubernetesObject): boolean {
  const { apiVersion = "", kind } = object;
  const [group = ""] = apiVersion.split("/");
  if (!nearestName(group, [GROUP])) return false;
  if (group !== GROUP) throw new Error(`there is no group ${quote(group)}; write ${GROUP}`);
  const meant = nearestName(kind, KINDS);
  if (meant && meant !== kind) throw new Error(`there is no kind ${quote(kind)}; write ${meant}`);
  if (kind === "Subscription") {
    refuseUnknownFields(object, SUBSCRIPTION_KEYS);
    parseAs(approval, object);
    manifests.subscriptions.push(placed(parseAs(subscriptionObject, object)));
  } else if (kind === "CatalogSource") {
    refuseUnknownFields(object, SOURCE_KEYS);
    manifests.sources.push(parseAs(sourceObject, object));
  } else if (kind === "OperatorGroup") {
    refuseUnknownFields(object, GROUP_KEYS);
    manifests.groups.push(placed(parseAs(groupObject, object)));
  } else if (kind === "ClusterServiceVersion") manifests.csvs.push(placed(parseAs(csvObject, object)));
  return true;
}

/** Where kubectl would put one that names no namespace. */
function placed<T extends { metadata: { namespace: string } }>(object: T): T {
  return { ...object, metadata: { ...object.metadata, namespace: object.metadata.namespace || "default" } };
}
