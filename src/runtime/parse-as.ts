// Checks what a person wrote against a schema, and says how to put it right.
import * as z from "zod";
import { FieldFault, type KeyPath, type Keys, nearestName, unknownKey } from "./unknown-keys.ts";

const WANTED: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** Throws a FieldFault. `subject` names the value, as `Catalog "a"` does. */
export function parseAs<T>(schema: z.ZodType<T>, value: unknown, subject?: string): T {
  const { success, data, error } = schema.safeParse(value, { error: wordIssue });
  if (success) return data;
  // A mistyped key is also a missing one, and is the cause.
  const stray = error.issues.find((issue) => issue.code === "unrecognized_keys");
  if (stray) throw unknownKey(subject ?? "it", [...(stray.path as KeyPath), stray.keys[0] ?? ""], keysOfSchema(schema));
  const faults = error.issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw new FieldFault(
    `${subject ? `${subject}: ` : ""}${faults.join("; ")}`,
    (error.issues[0]?.path ?? []) as KeyPath,
  );
}

/** For a strict object: keys that the format has, and whose values are not looked into. */
export function unread<Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  return Object.fromEntries(names.map((name) => [name, z.unknown().optional()])) as never;
}

/** A key that an earlier version of the format had. */
export function outdated(fix: string): z.ZodOptional<z.ZodNever> {
  return z.never(fix).optional();
}

export function keysOfSchema(schema: z.ZodType): Keys {
  const keys = keysIn(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }));
  return keys === true ? {} : keys;
}

function keysIn(schema: z.core.JSONSchema._JSONSchema): Keys | true {
  if (typeof schema !== "object") return true;
  if (schema.items && !Array.isArray(schema.items)) return keysIn(schema.items);
  if (!schema.properties) return true;
  const current = Object.entries(schema.properties).filter(([, field]) => typeof field !== "object" || !field.not);
  return Object.fromEntries(current.map(([name, field]) => [name, keysIn(field)]));
}

/** A schema's own wording comes first. */
function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  if (issue.code === "invalid_type") return input === undefined ? "is missing" : wordType(issue.expected, input);
  if (issue.code === "invalid_value") {
    const values = issue.values.map(String).filter(Boolean);
    const meant = values.length === 1 ? values[0] : nearestName(String(input), values);
    const fault = input === undefined ? "is missing" : `cannot be ${JSON.stringify(input).slice(0, 100)}`;
    return `${fault}; write ${meant ?? `one of ${values.join(", ")}`}`;
  }
  if (issue.code === "too_small" && issue.origin !== "number" && issue.minimum === 1) return "must not be empty";
  if (issue.code === "too_small") return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
  if (issue.code !== "too_big") return undefined;
  const unit = { string: "characters", array: "items" }[issue.origin as string];
  return unit ? `may have at most ${issue.maximum} ${unit}` : `must be at most ${issue.maximum}`;
}

function wordType(expected: string, input: unknown): string {
  const wanted = `must be ${WANTED[expected] ?? expected}`;
  if (expected === "array") return `${wanted}; put it in [ ], or start each item with "- "`;
  if (Array.isArray(input)) return `${wanted}, not a list; take out the [ ] or the "- "`;
  if (WANTED[expected] === "a mapping") return `${wanted}; write it as KEY: VALUE`;
  if (typeof input === "object") return `${wanted}, not a mapping; check the indentation of the lines below it`;
  if (expected === "string") return `${wanted}; put it in quotes`;
  const isQuoted = typeof input === "string" && /^(true|false|-?\d+)$/.test(input);
  return isQuoted ? `${wanted}; take it out of quotes` : wanted;
}
