import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { CORE_SCHEMA, loadAll, type State, YAMLException } from "js-yaml";
import * as z from "zod";
import { codeOf, messageOf } from "../api/failure.ts";
import { parseAs } from "../runtime/parse-as.ts";
import { textOfFile } from "../runtime/text.ts";
import { lineOfKey } from "../runtime/key-line.ts";
import { FieldFault, type KeyPath } from "../runtime/unknown-keys.ts";
import { isMispastedKey, pasteHint } from "./paste-faults.ts";

export type ManifestFiles = [path: string, text: string][];

export const MANIFEST_NAME = /^[^.].*\.(ya?ml|json)$/;

const header = z.looseObject({ apiVersion: z.string().optional(), kind: z.string() });
const list = z.object({ items: z.array(z.looseObject({})).default([]) });

export type KubernetesObject = z.infer<typeof header>;

/** A file, the YAML and JSON files directly in a folder, or `-` for standard input, as `kubectl apply -f` takes them. */
export async function readManifestFiles(path: string): Promise<ManifestFiles> {
  if (path === "-") return [["standard input", textOfFile("standard input", await buffer(process.stdin))]];
  const found = await stat(path).catch((error: unknown) => {
    throw codeOf(error) === "ENOENT" ? new Error(`${path} does not exist`) : error;
  });
  const names = found.isDirectory() ? (await readdir(path)).filter((name) => MANIFEST_NAME.test(name)) : undefined;
  const paths = names?.sort().map((name) => join(path, name)) ?? [path];
  return Promise.all(paths.map(async (file) => [file, textOfFile(file, await readFile(file))]));
}

/** Visits each object, with lists taken apart and null fields left out. What `visit` throws gets the file and line. */
export function forEachObject(
  files: ManifestFiles,
  visit: (object: KubernetesObject) => void,
  isManifest: (document: unknown) => boolean = () => true,
): void {
  const visitAll = (document: unknown): void => {
    for (const [object, place] of objectsIn(document)) {
      try {
        visit(object);
      } catch (error) {
        throw error instanceof FieldFault ? new FieldFault(error.message, [...place, ...error.path]) : error;
      }
    }
  };
  forEachDocument(files, visitAll, isManifest);
}

/** The same for each YAML or JSON document, whatever it holds. */
export function forEachDocument(
  files: ManifestFiles,
  visit: (document: unknown) => void,
  isWanted: (document: unknown) => boolean = () => true,
): void {
  for (const [path, text] of files) {
    const lines = text.split(/\r\n?|\n/);
    for (const [index, { value, firstLine, lastLine }] of documentsOf(path, lines).entries()) {
      try {
        if (isWanted(value)) visit(withoutNulls(value));
      } catch (error) {
        const line = error instanceof FieldFault && lineOfKey(separateJsonValues(lines.join("\n")), index, error.path);
        throw new Error(`${path}:${line || firstLine}: ${messageOf(error)}${pasteHint(lines, firstLine, lastLine)}`);
      }
    }
  }
}

interface Document {
  value: unknown;
  firstLine: number;
  lastLine: number;
}

function documentsOf(path: string, lines: string[]): Document[] {
  const documents: Document[] = [];
  let [depth, firstLine] = [0, 1];
  const listener = (event: string, { line, result }: State): void => {
    if (event === "open" && depth++ === 0) firstLine = line + 1;
    if (event === "close" && --depth === 0 && result !== null)
      documents.push({ value: result, firstLine, lastLine: line + 1 });
  };
  try {
    loadAll(separateJsonValues(lines.join("\n")), null, { schema: CORE_SCHEMA, listener });
    return documents;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = error.mark.line + 1;
    throw new Error(`${path}:${line}: ${error.reason}${pasteHint(lines, firstLine, line)}`);
  }
}

/** kubectl takes JSON objects one after another, as jq prints them. The marker goes on a line that is there already. */
function separateJsonValues(text: string): string {
  return /^\s*\{/.test(text) ? text.replace(/(\}\s*\n)\{/g, "$1--- {") : text;
}

function objectsIn(value: unknown, place: KeyPath = []): [KubernetesObject, KeyPath][] {
  const object = parseAs(header, value);
  if (object.kind !== "List" && !(object.kind.endsWith("List") && "items" in object)) return [[object, place]];
  // The API server leaves the type out of the items of a list such as SecretList.
  const type = object.kind === "List" ? {} : { apiVersion: object.apiVersion, kind: object.kind.slice(0, -4) };
  return parseAs(list, object).items.flatMap((item, index) =>
    objectsIn({ ...type, ...item }, [...place, "items", index]),
  );
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value);
  if (fields.some(([key]) => isMispastedKey(key))) throw new Error("a field's name is not what it looks like");
  return Object.fromEntries(fields.flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field)]])));
}
