import * as z from "zod";

const expression = z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).nullish() });

export const labelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: z.array(expression).nullish(),
});

export type LabelSelector = z.infer<typeof labelSelector>;

/** The API server takes such a selector, and OLM then refuses it. */
export function isValidSelector({ matchExpressions }: LabelSelector): boolean {
  return (matchExpressions ?? []).every(({ operator, values }) =>
    (values?.length ? ["In", "NotIn"] : ["Exists", "DoesNotExist"]).includes(operator),
  );
}

export function selects({ matchLabels, matchExpressions }: LabelSelector, labels: Record<string, string>): boolean {
  return (
    Object.entries(matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (matchExpressions ?? []).every(({ key, operator, values }) => {
      const found = Object.hasOwn(labels, key) && (!values?.length || values.includes(labels[key] ?? ""));
      return found === (operator === "In" || operator === "Exists");
    })
  );
}
