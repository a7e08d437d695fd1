// OLM v0's objects, as far as they are read.
import * as z from "zod";

/** As the API server or a folder of manifests gives them. Without `groups`, each namespace has a usual one. */
export interface V0Objects {
  subscriptions: readonly SubscriptionObject[];
  csvs: readonly CsvObject[];
  groups?: readonly GroupObject[];
  isFromFiles?: true;
}

export const PROPERTIES = "operatorframework.io/properties";
export const HIDES_GLOBAL = "olm.operatorframework.io/exclude-global-namespace-resolution";

const text = z.string().default("");
const keep = (...keys: string[]): z.ZodType<Record<string, string | undefined>> =>
  z.object(Object.fromEntries(keys.map((key) => [key, z.string().optional()]))).default({});
const placed = { name: z.string().min(1), namespace: text, resourceVersion: z.string().optional() };
const apis = z.array(z.object({ name: text, group: text, version: text, kind: text })).default([]);
const definitions = z.object({ owned: apis, required: apis }).prefault({});

/** Each schema drops what is not read, which is nearly all of a CSV. */
export const subscriptionObject = z.object({
  metadata: z.object(placed),
  spec: z.object({
    name: z.string(),
    source: z.string(),
    sourceNamespace: z.string(),
    channel: text,
    startingCSV: text,
    installPlanApproval: text,
  }),
  status: z
    .object({
      installedCSV: text,
      currentCSV: text,
      conditions: z.array(z.object({ type: text, status: text, reason: text, message: text })).default([]),
    })
    .optional(),
});

export const csvObject = z.object({
  metadata: z.object({
    ...placed,
    labels: keep("olm.copiedFrom"),
    annotations: keep(PROPERTIES, "olm.operatorNamespace"),
  }),
  spec: z
    .object({
      version: z.string().default("0.0.0"),
      replaces: text,
      customresourcedefinitions: definitions,
      apiservicedefinitions: definitions,
    })
    .prefault({}),
  status: z.object({ phase: text, reason: text, message: text }).prefault({}),
});

export const groupObject = z.object({
  metadata: z.object({ ...placed, annotations: keep(HIDES_GLOBAL) }),
  spec: z.object({ targetNamespaces: z.array(z.string()).default([]), selector: z.unknown().optional() }).prefault({}),
});

export type SubscriptionObject = z.infer<typeof subscriptionObject>;
export type CsvObject = z.infer<typeof csvObject>;
export type GroupObject = z.infer<typeof groupObject>;
