export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fold(key: string): string {
  return key.toUpperCase().toLowerCase();
}

/** Finds a field's key whatever its case, as Go does. */
export function keyFor(fields: Fields, name: string): string | undefined {
  if (Object.hasOwn(fields, name)) return name;
  return Object.keys(fields).find((other) => other.length === name.length && fold(other) === fold(name));
}

export function fieldOf(fields: Fields, name: string): unknown {
  const key = keyFor(fields, name);
  return key === undefined ? undefined : fields[key];
}

/** Empty unless the value has such a field, with text in it. */
export function textOf(value: unknown, name: string): string {
  const field = isFields(value) ? fieldOf(value, name) : undefined;
  return typeof field === "string" ? field : "";
}
