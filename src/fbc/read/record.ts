import type { Limits } from "../limits.ts";
import { clip, printable, quote } from "../../runtime/wording.ts";
import { type CanonicalWriter, Unwritable, wellFormed } from "./canonical.ts";
import { fieldOf, type Fields, fold, isFields } from "./fields.ts";
import { restoreEmbedded, withoutEmbedded } from "./embedded.ts";
import { decode } from "./encoding.ts";
import { parseJson } from "./json.ts";
import { lineAt, OR_IGNORE, pastLimit, Refused, refusalOf } from "./refusal.ts";
import type { Document } from "./text-window.ts";
import { contentStart, parseYaml } from "./yaml.ts";

/** What a record is looked up by. An absent key is empty. */
export interface RecordKeys {
  schema: string;
  package: string;
  name: string;
}

export interface ParsedRecord {
  fields: Fields;
  /** The line on which its content starts. */
  line: number;
  document: Document;
  /** It has all the document's lines, but perhaps not its embedded objects. */
  text: string;
}

/** Undefined for a document with nothing in it. Like the rest of this file, it throws Refused. */
export function parseRecord(document: Document, limits: Limits): ParsedRecord | undefined {
  return parseShortened(document, limits) ?? parseWhole(document, limits);
}

/** Undefined wherever the shortcut might give another result, or a message that is not about the real text. */
function parseShortened(document: Document, limits: Limits): ParsedRecord | undefined {
  const { bytes, embedded } = withoutEmbedded(document) ?? {};
  if (!bytes || !embedded) return undefined;
  try {
    const record = parseWhole({ ...document, bytes }, limits);
    return record && !mayHaveAliases(record) && restoreEmbedded(record.fields, embedded)
      ? { ...record, document }
      : undefined;
  } catch (error) {
    refusalOf(error);
    return undefined;
  }
}

function mayHaveAliases({ document, text }: ParsedRecord): boolean {
  return document.format === "yaml" && text.includes("&") && text.includes("*");
}

function parseWhole(document: Document, limits: Limits): ParsedRecord | undefined {
  const text = decode(document.bytes, document.line);
  const start = contentStart(text);
  if (start < 0) return undefined;
  const fields = document.format === "json" ? parseJson(text, document.line) : parseYaml(text, document.line, limits);
  if (fields === null || fields === undefined) return undefined;
  const line = lineAt(text, start, document.line);
  if (isFields(fields)) return { fields, line, document, text };
  const fix = Array.isArray(fields) ? 'put "---" between records' : "write a mapping with a schema";
  throw new Refused(line, `expected a record but found ${kindOf(fields)}; ${fix}, ${OR_IGNORE}`);
}

export function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return typeof value === "string" ? "text" : `a ${typeof value}`;
}

/** The package that a record belongs to, or empty. It never throws, so that a filter can drop a faulty record. */
export function ownerOf(fields: Fields): string {
  const owner = fieldOf(fields, fieldOf(fields, "schema") === "olm.package" ? "name" : "package");
  return typeof owner === "string" ? wellFormed(owner) : "";
}

export function keysOf(record: ParsedRecord): RecordKeys {
  const spellings = new Map<string, string>();
  for (const key of Object.keys(record.fields)) {
    const other = spellings.get(fold(key));
    if (other !== undefined) {
      const message = `the keys ${quote(other)} and ${quote(key)} differ only in case; remove one`;
      throw new Refused(locate(record, key).line, message);
    }
    spellings.set(fold(key), key);
  }
  const valueOf = (name: string): string => keyValue(record, spellings.get(name), name === "package");
  const schema = valueOf("schema");
  const name = keyValue(record, spellings.get("name"), schema === "olm.package");
  return { schema, package: valueOf("package"), name };
}

/** OLM keeps each record as PACKAGE/SCHEMA/NAME.json, so no key may lead out of its package's folder. */
function keyValue(record: ParsedRecord, key: string | undefined, isPackage: boolean): string {
  if (key === undefined) return "";
  const value = record.fields[key];
  const harmful = isPackage ? /^\.\.$|\// : /(^|\/)\.\.(\/|$)/;
  if (typeof value === "string" && !harmful.test(value)) return wellFormed(value);
  const { line, written } = locate(record, key);
  if (typeof value === "string") {
    const why = `may not ${isPackage ? 'hold "/" or be ".."' : 'have ".." as a step'}, because OLM builds file paths from it`;
    throw new Refused(line, `${key} ${quote(value)} ${why}; rename it`);
  }
  const fix = typeof value === "object" ? "give it a value in quotes" : `put it in quotes: ${key}: "${written}"`;
  throw new Refused(line, `${key} must be text but is ${kindOf(value)}; ${fix}`);
}

/** Parsers keep no positions, so a top-level key is taken to be the least indented of its name. */
function locate({ text, document, line, fields }: ParsedRecord, key: string): { line: number; written: string } {
  const name = clip(key, 200).replace(/[^\w]/g, ".");
  let best: RegExpExecArray | undefined;
  for (const match of text.matchAll(new RegExp(`^([ \\t]*)["']?${name}["']?[ \\t]*:[ \\t]*([^\\s,}]*)`, "gm"))) {
    if (!best || (match[1] ?? "").length < (best[1] ?? "").length) best = match;
  }
  const value = fields[key];
  const written = best?.[2] ?? (typeof value === "object" ? "" : JSON.stringify(value));
  return { line: best ? lineAt(text, best.index, document.line) : line, written: printable(clip(written, 60)) };
}

/** Returns the record's canonical line. */
export function writeRecord(record: ParsedRecord, writer: CanonicalWriter, limits: Limits): Buffer {
  const { document, line } = record;
  const expanded = mayHaveAliases(record) ? document.bytes.length * limits.aliasExpansion : Number.POSITIVE_INFINITY;
  try {
    return writer.write(record.fields, { depth: limits.depth, bytes: Math.min(expanded, limits.recordBytes) });
  } catch (error) {
    if (!(error instanceof Unwritable)) throw error;
    if (error.obstacle === "number") throw new Refused(line, "a number in this record is too large; put it in quotes");
    if (error.obstacle === "depth") throw pastLimit(line, "depth", limits);
    throw pastLimit(line, expanded < limits.recordBytes ? "aliasExpansion" : "recordBytes", limits);
  }
}
