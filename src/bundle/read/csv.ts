import * as z from "zod";
import type { Rule } from "../../api/bundle.ts";

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** Go reads an absent or null object as one with no fields. */
function struct<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, z.object(shape));
}

const names = listOf(text);

export const rules = listOf(
  struct({ verbs: names, apiGroups: names, resources: names, resourceNames: names, nonResourceURLs: names }).transform(
    ({ verbs, ...lists }): Rule => ({
      verbs,
      ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
    }),
  ),
);

const labels = z
  .record(z.string(), text)
  .nullish()
  .transform((value) => value ?? {});
const permissions = listOf(struct({ serviceAccountName: text, rules }));

const deployment = struct({
  name: text,
  spec: struct({
    selector: struct({
      matchLabels: labels,
      matchExpressions: listOf(struct({ key: text, operator: text, values: names })),
    }),
    template: struct({ metadata: struct({ labels, annotations: labels }) }),
  }),
});

/** As far as rendering reads a ClusterServiceVersion. */
export const csvObject = struct({
  metadata: struct({ name: text, annotations: labels }),
  spec: struct({
    minKubeVersion: text,
    installModes: listOf(struct({ type: text, supported: z.boolean().nullish() })),
    customresourcedefinitions: struct({ owned: listOf(struct({ name: text })) }),
    apiservicedefinitions: struct({ owned: listOf(z.unknown()) }),
    install: struct({
      spec: struct({ deployments: listOf(deployment), permissions, clusterPermissions: permissions }),
    }),
    webhookdefinitions: listOf(
      struct({
        type: text,
        generateName: text,
        deploymentName: text,
        conversionCRDs: names,
        rules: listOf(struct({ apiGroups: names, resources: names })),
      }),
    ),
  }),
});

export type Csv = z.infer<typeof csvObject>;

export const annotationsFile = struct({
  annotations: struct({ "operators.operatorframework.io.bundle.package.v1": text }),
});

export const properties = listOf(struct({ type: text, value: z.unknown().optional() }));

export const propertiesFile = struct({ properties });
