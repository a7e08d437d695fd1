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

export function selects(
  { matchLabels, matchExpressions }: LabelSelector,
  labelOf: (key: string) => string | undefined,
): boolean {
  return (
    Object.entries(matchLabels ?? {}).every(([key, value]) => labelOf(key) === value) &&
    (matchExpressions ?? []).every(({ key, operator, values }) => {
      const label = labelOf(key);
      const found = label !== undefined && (!values?.length || values.includes(label));
      return found === (operator === "In" || operator === "Exists");
    })
  );
}
