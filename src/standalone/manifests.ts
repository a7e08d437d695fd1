import * as z from "zod";
import { API_VERSION, GROUP } from "../api/catalog.ts";
import { objectName } from "../api/fields.ts";
import { type CatalogSpec, catalogSpec } from "../api/spec.ts";
import { type Crd, crdObject, crdOf } from "../bundle/crd/crd.ts";
import { dataOf } from "../unpack/object-data.ts";
import { keysOf } from "../runtime/unknown-keys.ts";
import { quote } from "../runtime/wording.ts";
import type { ObjectData } from "../unpack/unpacker.ts";
import { forEachObject, type KubernetesObject, type ManifestFiles } from "./manifest-files.ts";
import { parseAs } from "../runtime/parse-as.ts";
import { CATALOG_KEYS, OBJECT_KEYS, readExtensionManifest, refuseUnknownFields } from "./olm-fields.ts";
import { addV0Object, noV0Manifests, type V0Manifests } from "./v0-manifests.ts";

const KINDS = ["Catalog", "Secret", "ConfigMap", "ClusterExtension"] as const;
type Kind = (typeof KINDS)[number];

const strings = z.record(z.string(), z.string()).optional();
const metadata = z.object({ name: objectName, annotations: strings, labels: strings });
const catalog = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("Catalog"),
  metadata,
  spec: catalogSpec,
  status: z.unknown().optional(),
});
const dataObject = z.object({ metadata, data: strings, binaryData: strings, stringData: strings });
const DATA_KEYS = {
  Secret: { ...OBJECT_KEYS, ...keysOf("data", "stringData", "type", "immutable") },
  ConfigMap: { ...OBJECT_KEYS, ...keysOf("data", "binaryData", "immutable") },
};

export interface DeclaredCatalog {
  name: string;
  annotations?: Record<string, string>;
  labels?: Record<string, string>;
  spec: CatalogSpec;
}

export interface Manifests {
  catalogs: DeclaredCatalog[];
  /** Secrets and ConfigMaps, by `KIND/NAME`. */
  objects: Map<string, ObjectData>;
  /** ClusterExtension objects, each known to be sound. */
  extensions: unknown[];
  crds: Crd[];
  v0: V0Manifests;
}

/** Objects of other kinds are passed over, so that the folder which a cluster gets can be served as it is. */
export function parseManifests(files: ManifestFiles): Manifests {
  const manifests: Manifests = { catalogs: [], objects: new Map(), extensions: [], crds: [], v0: noV0Manifests() };
  forEachObject(files, (object) => {
    if (addV0Object(manifests.v0, object)) return;
    const kind = kindOf(object);
    if (object.kind === "CustomResourceDefinition") manifests.crds.push(crdOf(parseAs(crdObject, object)));
    else if (kind === "Catalog") {
      refuseUnknownFields(object, CATALOG_KEYS);
      const { metadata, spec } = parseAs(catalog, object);
      manifests.catalogs.push({ ...metadata, spec });
    } else if (kind === "ClusterExtension") {
      readExtensionManifest(object);
      manifests.extensions.push(object);
    } else if (kind) {
      refuseUnknownFields(object, DATA_KEYS[kind]);
      const parsed = parseAs(dataObject, object);
      manifests.objects.set(`${kind}/${parsed.metadata.name}`, dataOf(kind, parsed));
    }
  });
  return manifests;
}

/** A mistyped kind is refused, since passing over it would delete the object that it stood for. */
export function kindOf({ apiVersion = "", kind }: KubernetesObject): Kind | undefined {
  const meant = KINDS.find((known) => [known, `${known}s`].some((name) => isAlike(name, kind)));
  if (meant && meant !== kind) throw new Error(`there is no kind ${quote(kind)}; write ${meant}`);
  if (isAlike(apiVersion.split("/")[0] ?? "", GROUP) && (kind !== "Catalog" || apiVersion !== API_VERSION))
    throw new Error(`there is no kind ${quote(kind)} in ${quote(apiVersion)}; write Catalog and ${API_VERSION}`);
  return meant;
}

function isAlike(name: string, written: string): boolean {
  return name.trim().toLowerCase() === written.trim().toLowerCase();
}
