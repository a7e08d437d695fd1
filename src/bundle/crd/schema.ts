import { isFields } from "../../fbc/read/fields.ts";
import { hashOf, stableJson } from "../../runtime/hash.ts";

export const MAXIMA = ["maximum", "maxLength", "maxItems", "maxProperties"] as const;
export const MINIMA = ["minimum", "minLength", "minItems", "minProperties"] as const;
type Bound = (typeof MAXIMA)[number] | (typeof MINIMA)[number];

/** One place in a CRD's schema, as OLM's preflight sees it. What it only compares whole is kept as a hash. */
export interface SchemaNode extends Partial<Record<Bound, number>> {
  type?: string;
  required?: string[];
  default?: string;
  enum?: string[];
  pattern?: string;
  nullable?: true;
  oneOf?: string[];
  /** All that no check understands. */
  rest?: string;
  /** By the next part of their path, such as a property's name, `items` or `anyOf[0]`. */
  children?: [part: string, node: SchemaNode][];
}

type Schema = Record<string, unknown>;

const LISTS = ["allOf", "anyOf", "oneOf"];
const SINGLES = ["items", "not", "additionalProperties", "additionalItems"];
const MAPS = ["properties", "patternProperties", "definitions", "dependencies"];
/** Go keeps these behind pointers, so their zero differs from none. */
const POINTERS = [
  ...MAXIMA,
  ...MINIMA,
  "multipleOf",
  "default",
  "example",
  "externalDocs",
  "$ref",
  "x-kubernetes-preserve-unknown-fields",
  "x-kubernetes-list-type",
  "x-kubernetes-map-type",
];
const PLAIN = [
  "id",
  "$schema",
  "description",
  "type",
  "format",
  "title",
  "pattern",
  "enum",
  "required",
  "nullable",
  "exclusiveMaximum",
  "exclusiveMinimum",
  "uniqueItems",
  "x-kubernetes-embedded-resource",
  "x-kubernetes-int-or-string",
  "x-kubernetes-list-map-keys",
];
const RULE_FIELDS = ["rule", "message", "messageExpression", "reason", "fieldPath"];
const CHECKED = new Set([
  ...MAXIMA,
  ...MINIMA,
  "type",
  "required",
  "default",
  "enum",
  "pattern",
  "nullable",
  "oneOf",
  "description",
  "properties",
  "items",
]);
const DESCRIPTIVE = new Set(["description", "title", "example", "externalDocs"]);

export function nodeOf(schema: unknown): SchemaNode {
  return summarise(decoded(schema));
}

/** The schema as Go decodes it: unknown keys vanish, and an empty value is the same as none. */
function decoded(value: unknown): Schema {
  const source = isFields(value) ? value : {};
  const schema: Schema = {};
  const below = (each: unknown): unknown =>
    isFields(each) ? decoded(each) : Array.isArray(each) ? each.map(below) : each;
  for (const [key, field] of Object.entries(source)) {
    if (field === null || field === undefined) continue;
    if (POINTERS.includes(key)) schema[key] = field;
    else if (SINGLES.includes(key)) schema[key] = below(field);
    else if (isEmpty(field)) continue;
    else if (PLAIN.includes(key)) schema[key] = field;
    else if (LISTS.includes(key)) schema[key] = below(field);
    else if (MAPS.includes(key))
      schema[key] = Object.fromEntries(Object.entries(field).map(([name, each]) => [name, below(each ?? {})]));
    else if (key === "x-kubernetes-validations" && Array.isArray(field)) schema[key] = field.map(ruleOf);
  }
  return schema;
}

function isEmpty(field: unknown): boolean {
  return field === "" || field === false || (typeof field === "object" && Object.keys(field ?? {}).length === 0);
}

function ruleOf(rule: unknown): unknown {
  return isFields(rule) ? [...RULE_FIELDS.map((key) => rule[key] || ""), rule.optionalOldSelf ?? null] : rule;
}

function summarise(schema: Schema): SchemaNode {
  const node: SchemaNode = {};
  for (const key of [...MAXIMA, ...MINIMA]) if (typeof schema[key] === "number") node[key] = schema[key];
  if (typeof schema.type === "string") node.type = schema.type;
  if (Array.isArray(schema.required)) node.required = schema.required.map(String);
  if ("default" in schema) node.default = digestOf(schema.default);
  if (Array.isArray(schema.enum)) node.enum = schema.enum.map(digestOf);
  if ("pattern" in schema) node.pattern = digestOf(schema.pattern);
  if (schema.nullable) node.nullable = true;
  if (Array.isArray(schema.oneOf)) node.oneOf = schema.oneOf.map((branch) => digestOf(without(branch, DESCRIPTIVE)));
  const rest = without(schema, CHECKED);
  if (Object.keys(rest).length > 0) node.rest = digestOf(rest);
  const children = childrenOf(schema).flatMap(([part, each]): [string, SchemaNode][] =>
    isFields(each) ? [[part, summarise(each)]] : [],
  );
  return children.length > 0 ? { ...node, children } : node;
}

/** In the order of crdify's walk, in which the last of two that share a path wins. */
function childrenOf(schema: Schema): [string, unknown][] {
  const listed = (key: string): [string, unknown][] => {
    const field = schema[key];
    return Array.isArray(field) ? field.map((each, index) => [`${key}[${index}]`, each]) : [[key, field]];
  };
  const entries = (key: string): [string, unknown][] =>
    Object.entries(schema[key] ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    ...["items", ...LISTS, "not"].flatMap(listed),
    ...entries("properties"),
    ...["additionalProperties", "additionalItems"].flatMap(listed),
    ...MAPS.slice(1).flatMap((key) => entries(key).map(([name, each]): [string, unknown] => [`${key}[${name}]`, each])),
  ];
}

function without(schema: unknown, keys: ReadonlySet<string>): Schema {
  return Object.fromEntries(Object.entries(schema ?? {}).filter(([key]) => !keys.has(key)));
}

/** A short value stands for itself. */
function digestOf(value: unknown): string {
  const text = stableJson(value);
  return text.length <= 16 ? text : hashOf(text).slice(0, 16);
}

/** Each node by its path. Names are not escaped, as in OLM. */
export function flatten(root: SchemaNode | undefined): Map<string, SchemaNode> {
  const nodes = new Map<string, SchemaNode>();
  const visit = (path: string, node: SchemaNode): void => {
    nodes.set(path, node);
    for (const [part, child] of node.children ?? []) visit(`${path}.${part}`, child);
  };
  if (root) visit("^", root);
  return nodes;
}
