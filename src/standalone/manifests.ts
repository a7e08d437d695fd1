import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { loadAll, YAMLException, CORE_SCHEMA } from "js-yaml";
import * as z from "zod";
import { API_VERSION } from "../api/catalog.ts";
import { codeOf } from "../api/failure.ts";
import { describeIssues, objectName } from "../api/fields.ts";
import { type CatalogSpec, catalogSpec } from "../api/spec.ts";
import { dataOf } from "../controller/object-data.ts";
import { textOf } from "../runtime/text.ts";
import type { ObjectData } from "../unpack/unpacker.ts";

const strings = z.record(z.string(), z.string()).optional();
const metadata = z.object({ name: objectName, annotations: strings });
const header = z.object({ kind: z.string() });
const catalog = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("Catalog"),
  metadata,
  spec: catalogSpec,
  status: z.unknown().optional(),
});
const dataObject = z.object({ metadata, data: strings, binaryData: strings, stringData: strings });

export interface DeclaredCatalog {
  name: string;
  annotations?: Record<string, string>;
  spec: CatalogSpec;
}

export interface Manifests {
  catalogs: DeclaredCatalog[];
  /** Secrets and ConfigMaps, by `KIND/NAME`. */
  objects: Map<string, ObjectData>;
}

export type ManifestFiles = [path: string, text: string][];

/** A file, or the YAML and JSON files directly in a folder, as `kubectl apply -f` takes them. */
export async function readManifestFiles(path: string): Promise<ManifestFiles> {
  const found = await stat(path).catch((error: unknown) => {
    throw codeOf(error) === "ENOENT" ? new Error(`${path} does not exist`) : error;
  });
  const names = found.isDirectory()
    ? (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/.test(name))
    : undefined;
  const paths = names?.sort().map((name) => join(path, name)) ?? [path];
  return Promise.all(paths.map(async (file) => [file, textOf(await readFile(file))]));
}

/** Objects of other kinds are passed over, so that the folder which a cluster gets can be served as it is. */
export function parseManifests(files: ManifestFiles): Manifests {
  const manifests: Manifests = { catalogs: [], objects: new Map() };
  for (const [path, text] of files) {
    for (const document of documentsOf(path, text)) {
      const parse = <T>(schema: z.ZodType<T>): T => {
        const parsed = schema.safeParse(document);
        if (!parsed.success) throw new Error(`${path}: ${describeIssues(parsed.error)}`);
        return parsed.data;
      };
      const { kind } = parse(header);
      if (kind === "Catalog") {
        const { metadata, spec } = parse(catalog);
        manifests.catalogs.push({ ...metadata, spec });
      } else if (kind === "Secret" || kind === "ConfigMap") {
        const object = parse(dataObject);
        manifests.objects.set(`${kind}/${object.metadata.name}`, dataOf(kind, object));
      }
    }
  }
  return manifests;
}

function documentsOf(path: string, text: string): unknown[] {
  try {
    return loadAll(text, null, { schema: CORE_SCHEMA }).filter((document) => document !== null);
  } catch (error) {
    throw error instanceof YAMLException ? new Error(`${path}:${error.mark.line + 1}: ${error.reason}`) : error;
  }
}
