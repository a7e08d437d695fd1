// What the API server would refuse of a manifest that it has not seen. Objects from a cluster are not held to this,
// since a newer OLM may have more fields.
import * as z from "zod";
import { catalogSpec } from "../api/spec.ts";
import { quote } from "../runtime/wording.ts";
import { type Extension, readExtension } from "../plan/extension.ts";
import { type Keys, keysOf, refuseUnknownKeys } from "../runtime/unknown-keys.ts";
import type { KubernetesObject } from "./manifest-files.ts";
import { keysOfSchema, parseAs } from "../runtime/parse-as.ts";

export const OBJECT_KEYS: Keys = {
  ...keysOf("apiVersion", "kind"),
  metadata: {
    ...keysOf("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"),
    ...keysOf("uid", "resourceVersion", "generation", "selfLink", "managedFields"),
    ...keysOf("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
  },
};

/** Those of OLM's standard CRD and of its experimental one. */
const EXTENSION_KEYS: Keys = {
  ...OBJECT_KEYS,
  spec: {
    ...keysOf("namespace", "progressDeadlineMinutes"),
    serviceAccount: keysOf("name"),
    source: {
      sourceType: true,
      catalog: {
        ...keysOf("packageName", "version", "channels", "upgradeConstraintPolicy"),
        selector: { matchLabels: true, matchExpressions: keysOf("key", "operator", "values") },
      },
    },
    install: { preflight: { crdUpgradeSafety: keysOf("enforcement") } },
    config: keysOf("configType", "inline"),
  },
  status: { ...keysOf("conditions", "activeRevisions"), install: { bundle: keysOf("name", "version", "release") } },
};

export const CLUSTER_CATALOG_KEYS: Keys = {
  ...OBJECT_KEYS,
  spec: {
    ...keysOf("priority", "availabilityMode"),
    source: { type: true, image: keysOf("ref", "pollIntervalMinutes") },
  },
  status: true,
};

export const CATALOG_KEYS: Keys = { ...OBJECT_KEYS, spec: keysOfSchema(catalogSpec), status: true };

const named = z.object({ metadata: z.object({ name: z.string() }) });
const sourceType = z.object({ spec: z.object({ source: z.object({ sourceType: z.literal("Catalog").optional() }) }) });

export function refuseUnknownFields(object: KubernetesObject, keys: Keys): void {
  const name = named.safeParse(object).data?.metadata.name;
  refuseUnknownKeys(name ? `${object.kind} ${quote(name)}` : `a ${object.kind}`, object, keys);
}

/** OLM's earlier versions had other fields, and ClusterCatalog another group, so the version is the fault to tell of. */
export function refuseOlderVersion(object: KubernetesObject): void {
  parseAs(z.object({ apiVersion: z.literal("olm.operatorframework.io/v1").optional() }), object);
}

export function readExtensionManifest(object: KubernetesObject): Extension {
  refuseOlderVersion(object);
  refuseUnknownFields(object, EXTENSION_KEYS);
  const extension = readExtension(object);
  // With a mistyped one it would pass for an extension that no catalog bears on.
  parseAs(sourceType, object);
  return extension;
}
