import * as z from "zod";
import { nodeOf, type SchemaNode } from "./schema.ts";

/** What matters of a CustomResourceDefinition, from a bundle or from a cluster. */
export interface Crd {
  name: string;
  /** Whether it is of `apiextensions.k8s.io/v1`, the only version that clusters still serve. */
  isV1: boolean;
  scope: string;
  kind: string;
  hasConversionWebhook: boolean;
  preservesUnknownFields: boolean;
  /** Whether `helm.sh/resource-policy: keep` spares it when a release drops it. */
  isKept: boolean;
  versions: { name: string; served: boolean; storage: boolean; schema?: SchemaNode }[];
  /** Each version that has been the storage version. */
  storedVersions: string[];
}

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const flag = z
  .boolean()
  .nullish()
  .transform((value) => value ?? false);

export const crdObject = z.object({
  apiVersion: text,
  metadata: z.object({ name: text, annotations: z.record(z.string(), z.string().nullable()).nullish() }).nullish(),
  spec: z
    .object({
      scope: text,
      names: z.object({ kind: text }).nullish(),
      conversion: z.object({ strategy: text }).nullish(),
      preserveUnknownFields: flag,
      versions: z
        .array(
          z.object({
            name: text,
            served: flag,
            storage: flag,
            schema: z.object({ openAPIV3Schema: z.unknown().optional() }).nullish(),
          }),
        )
        .nullish(),
    })
    .nullish(),
  status: z.object({ storedVersions: z.array(z.string()).nullish() }).nullish(),
});

/** One whose status names no stored version has only its storage version. */
export function crdOf({ apiVersion, metadata, spec, status }: z.infer<typeof crdObject>): Crd {
  const versions = (spec?.versions ?? []).map(({ schema, ...version }) => ({
    ...version,
    ...(schema?.openAPIV3Schema ? { schema: nodeOf(schema.openAPIV3Schema) } : {}),
  }));
  return {
    name: metadata?.name ?? "",
    isV1: apiVersion === "apiextensions.k8s.io/v1",
    scope: spec?.scope ?? "",
    kind: spec?.names?.kind ?? "",
    hasConversionWebhook: spec?.conversion?.strategy === "Webhook",
    preservesUnknownFields: spec?.preserveUnknownFields ?? false,
    isKept: metadata?.annotations?.["helm.sh/resource-policy"]?.trim().toLowerCase() === "keep",
    versions,
    storedVersions: status?.storedVersions?.length ? status.storedVersions : storageOf({ versions }),
  };
}

export function storageOf({ versions }: Pick<Crd, "versions">): string[] {
  return versions.filter(({ storage }) => storage).map(({ name }) => name);
}
