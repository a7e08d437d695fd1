import { load } from "js-yaml";
import * as z from "zod";
import { Failure, messageOf } from "../../api/failure.ts";
import { lineOfKey } from "../../runtime/key-line.ts";
import { parseAs } from "../../runtime/parse-as.ts";
import { FieldFault } from "../../runtime/unknown-keys.ts";

export const JOB_SETTINGS = { configMap: "catalog-unpacker-jobs", key: "jobs.yaml" };

const strings = z.record(z.string(), z.string());
/** Kubernetes checks these when the Job is made, and the status repeats its refusal. */
const unchecked = z.record(z.string(), z.unknown());

const jobSettings = z.strictObject({
  resources: unchecked.default({ requests: { cpu: "250m", memory: "256Mi" }, limits: { memory: "768Mi" } }),
  tolerations: z.array(unchecked).optional(),
  nodeSelector: strings.optional(),
  affinity: unchecked.optional(),
  labels: strings.optional(),
  annotations: strings.optional(),
  priorityClassName: z.string().optional(),
  serviceAccountName: z.string().default("catalog-unpacker-job"),
  image: z.string().optional(),
  env: z.array(unchecked).default([]),
  envFrom: z.array(unchecked).optional(),
  // Only a last resort: a download that stalls times out long before, and one that moves should not be cut.
  activeDeadlineSeconds: z
    .int()
    .positive()
    .default(6 * 3600),
});

export type JobSettings = z.infer<typeof jobSettings>;

/** Gives a Failure rather than throwing it, because only a Catalog that needs a Job should hear of it. */
export function parseJobSettings(data: Record<string, string> = {}): JobSettings | Failure {
  const invalid = (problem: string): Failure =>
    new Failure("InvalidConfiguration", `ConfigMap "${JOB_SETTINGS.configMap}": ${problem}; fix it`, {
      retry: "onChange",
    });
  const stray = Object.keys(data).find((key) => key !== JOB_SETTINGS.key);
  if (stray) return invalid(`the settings belong under the key ${JOB_SETTINGS.key}, not ${stray}`);
  const text = data[JOB_SETTINGS.key] ?? "";
  try {
    return parseAs(jobSettings, load(text) ?? {});
  } catch (error) {
    const place = error instanceof FieldFault ? `${JOB_SETTINGS.key}:${lineOfKey(text, 0, error.path) ?? 1}: ` : "";
    return invalid(`${place}${messageOf(error).split("\n")[0]}`);
  }
}
