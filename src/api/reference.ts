import { type CrdSchema, catalogSchema } from "./crd.ts";

/** The tables of docs/catalog.md, from the schema that `kubectl explain` reads. */
export function fieldReference(): string {
  const { spec = {}, status = {} } = catalogSchema().properties ?? {};
  return [table("spec", spec), table("status", status)].join("\n\n");
}

function table(root: string, schema: CrdSchema): string {
  return [`## ${root}`, "", "| Field | Type | Meaning |", "|---|---|---|", ...rows("", schema, new Map())].join("\n");
}

/** `seen` holds the first path of each object's fields, so that a shape which recurs is listed once. */
function rows(prefix: string, { properties = {}, required = [] }: CrdSchema, seen: Map<string, string>): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const path = `${prefix}${name}${field.items?.properties ? "[]" : ""}`;
    const inner = field.items ?? field;
    const shape = JSON.stringify(inner.properties);
    const twin = inner.properties && seen.get(shape);
    if (inner.properties && !twin) seen.set(shape, path);
    const notes = [
      field.description,
      required.includes(name) && "Required.",
      typeof field.default !== "object" &&
        field.default !== undefined &&
        `Default: \`${JSON.stringify(field.default)}\`.`,
      twin && `Its fields are those of \`${twin}\`.`,
    ];
    const row = `| \`${path}\` | ${typeOf(field)} | ${notes.filter(Boolean).join(" ").replaceAll("|", "\\|")} |`;
    return twin ? [row] : [row, ...rows(`${path}.`, inner, seen)];
  });
}

function typeOf(field: CrdSchema): string {
  if (field.enum) return field.enum.map((value) => `\`${String(value)}\``).join(", ");
  return field.items ? `list of ${typeOf(field.items)}` : (field.type ?? "");
}

/** The Secret in the controller's namespace to which `--global-pull-secret` is copied. */
export const GLOBAL_PULL_SECRET_COPY = "catalog-unpacker-global-pull-secret";
