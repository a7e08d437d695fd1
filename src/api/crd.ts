import * as z from "zod";
import { GROUP, VERSION } from "./catalog.ts";
import { catalogSpec } from "./spec.ts";
import { catalogStatus } from "./status.ts";

/** The part of OpenAPI that a CRD's schema uses. */
export interface CrdSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, CrdSchema>;
  items?: CrdSchema;
  [keyword: string]: unknown;
}

const RULES = "x-kubernetes-validations";

export function catalogSchema(): CrdSchema {
  return {
    type: "object",
    description: "A Catalog names a source of operator packages, which is fetched, checked and served over HTTP.",
    required: ["spec"],
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object" },
      spec: { ...structural(catalogSpec, { rules: true }), description: "What to fetch, and when to publish it." },
      // Only the controller writes a status, and rules over its history would exceed the API server's budget.
      status: { ...structural(catalogStatus, { rules: false }), description: "What is served, and why.", default: {} },
    },
  };
}

export function catalogCrd(): object {
  const ready = '.status.conditions[?(@.type=="Ready")]';
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `catalogs.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Cluster",
      names: { kind: "Catalog", listKind: "CatalogList", plural: "catalogs", singular: "catalog" },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            { name: "Ready", type: "string", jsonPath: `${ready}.status` },
            { name: "Phase", type: "string", jsonPath: ".status.phase" },
            { name: "Packages", type: "integer", jsonPath: ".status.revision.packages" },
            { name: "Revision", type: "string", jsonPath: ".status.shortDigest" },
            { name: "Held", type: "string", jsonPath: ".status.proposed.reason" },
            { name: "Harmed", type: "integer", jsonPath: ".status.proposed.impact.harmed" },
            { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
            { name: "Reason", type: "string", jsonPath: `${ready}.reason`, priority: 1 },
            { name: "Message", type: "string", jsonPath: `${ready}.message`, priority: 1 },
          ],
          schema: { openAPIV3Schema: catalogSchema() },
        },
      ],
    },
  };
}

function structural(schema: z.ZodType, { rules }: { rules: boolean }): CrdSchema {
  const json = z.toJSONSchema(schema, { target: "openapi-3.0", io: "input" });
  const kept = JSON.stringify(json, (keyword, value: unknown) => {
    if (keyword === "additionalProperties" && value === false) return undefined;
    if (keyword === RULES && !rules) return undefined;
    return typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER ? undefined : value;
  });
  return JSON.parse(kept) as CrdSchema;
}
