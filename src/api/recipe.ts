import * as z from "zod";
import { exactSource } from "./source.ts";
import { packageFilter } from "./spec.ts";

const hash = z.string().max(71);

/** How to unpack one revision. Every revision and attempt in a status has these fields, and a Job is handed them. */
export const recipe = z.object({
  key: hash.describe("A hash of the exact source and the options that shape content."),
  resolvedSource: exactSource.describe("The source, pinned to one state of its content."),
  filter: packageFilter.optional().describe("The package filter that was applied."),
  request: hash.describe("A hash of the source and the filter, as the spec had them when they led here."),
});

export type Recipe = z.infer<typeof recipe>;

export function recipeOf({ key, resolvedSource, filter, request }: Recipe): Recipe {
  return { key, resolvedSource, filter, request };
}
