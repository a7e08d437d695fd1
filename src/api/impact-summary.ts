import * as z from "zod";

export const MAX_IMPACT_NAMES = 5;

const count = z.int().min(0);

export const impactSummary = z.object({
  verdict: z.enum(["Harmless", "Harmful", "Unknown"]).optional().describe("Only a harmless update goes out by itself."),
  affected: count.describe("How many ClusterExtensions and Subscriptions would get another plan."),
  harmed: count.describe("How many of those would be harmed."),
  harms: z.array(z.string().max(64)).max(32).optional().describe("The kinds of harm, such as CrdDeleted."),
  names: z
    .array(z.string().max(320))
    .max(MAX_IMPACT_NAMES)
    .optional()
    .describe("The first few of them, the harmed ones first. Never served over HTTP."),
  catalogOnly: z
    .boolean()
    .optional()
    .describe("Set when the verdict is from the catalog alone, with no look inside bundles."),
  incomplete: z
    .object({ message: z.string().max(4096).describe("What could not be read.") })
    .optional()
    .describe("Present when the impact cannot be worked out, and the counts may be too low."),
});

export type ImpactSummary = z.infer<typeof impactSummary>;
