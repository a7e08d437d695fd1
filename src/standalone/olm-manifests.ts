// What `-f` tells `plan` and `diff` of a cluster.
import { basename } from "node:path";
import * as z from "zod";
import { API_VERSION } from "../api/catalog.ts";
import { catalogSpec } from "../api/spec.ts";
import { type Crd, crdObject, crdOf } from "../bundle/crd/crd.ts";
import { isResolved } from "../guard/account.ts";
import type { OlmCatalog } from "../plan/catalog.ts";
import type { GivenExtension } from "../plan/trial.ts";
import { nearestName } from "../runtime/unknown-keys.ts";
import { forEachObject, type KubernetesObject, readManifestFiles } from "./manifest-files.ts";
import { parseAs } from "../runtime/parse-as.ts";
import { isFolder, readManifestTree } from "./manifest-tree.ts";
import { kindOf } from "./manifests.ts";
import {
  CATALOG_KEYS,
  CLUSTER_CATALOG_KEYS,
  readExtensionManifest,
  refuseOlderVersion,
  refuseUnknownFields,
} from "./olm-fields.ts";
import { addV0Object, noV0Manifests, type V0Manifests } from "./v0-manifests.ts";

/** What a ClusterCatalog's or a Catalog's manifest offers OLM, apart from the content. */
export interface CatalogTerms extends Pick<OlmCatalog, "name" | "labels" | "priority" | "unavailable"> {
  kind: "ClusterCatalog" | "Catalog";
  /** False for a Catalog with no `spec.olm`. */
  isOffered: boolean;
  isForV0?: boolean;
  /** The fields of its spec that choose its content, where no policy judges a change of them. */
  unguarded?: object;
}

export interface OlmManifests {
  extensions: GivenExtension[];
  catalogs: CatalogTerms[];
  crds: Crd[];
  v0: V0Manifests;
}

const OLM_GROUP = "olm.operatorframework.io/";
const MENTION =
  /(kind|apiVersion)\W{1,20}(ClusterExtension|ClusterCatalog|(olm|catalogd)\.operatorframework\.io|operators?\.coreos\.com)/i;
const RENDER = "render it, and pass the result with -f -";

const metadata = z.object({ name: z.string(), labels: z.record(z.string(), z.string()).default({}) });
const priority = z.int32().default(0);
const clusterCatalog = z.object({
  metadata,
  spec: z.object({
    priority,
    availabilityMode: z.enum(["Available", "Unavailable"]).optional(),
    source: z.object({ image: z.object({ ref: z.string() }).optional() }).optional(),
  }),
});
const catalog = z.object({
  metadata,
  spec: z.object({
    olm: z.object({ priority }).optional(),
    catalogSource: catalogSpec.shape.catalogSource,
    publish: z.object({ policy: z.string().optional() }).optional(),
    source: z.unknown().optional(),
    packages: z.unknown().optional(),
  }),
});
const typed = z.union([
  z.object({ kind: z.string() }),
  z.object({ apiVersion: z.string().includes("operatorframework") }),
]);

/** Reads a file, `-`, or a folder with its subfolders. A folder may hold any other YAML, as a repository does. */
export async function readOlmManifests(path: string): Promise<OlmManifests> {
  const manifests: OlmManifests = { extensions: [], catalogs: [], crds: [], v0: noV0Manifests() };
  const visit = (object: KubernetesObject): void => {
    if (addV0Object(manifests.v0, object)) return;
    if (object.kind === "CustomResourceDefinition") manifests.crds.push(crdOf(parseAs(crdObject, object)));
    const kind = olmKindOf(object);
    if (kind === "ClusterCatalog") manifests.catalogs.push(termsOfClusterCatalog(object));
    if (kind === "Catalog") manifests.catalogs.push(termsOfCatalog(object));
    if (kind === "Catalog") manifests.v0.sources.push(...sourcesOfCatalog(object));
    if (kind !== "ClusterExtension") return;
    const extension = { ...readExtensionManifest(object), hasNoStatus: Object.keys(object.status ?? {}).length === 0 };
    if (isResolved(object)) manifests.extensions.push(extension);
  };
  if (path !== "-" && (await isFolder(path))) {
    const files = await readManifestTree(path, (text, file) => MENTION.test(text) || isPlainCrd(file, text));
    for (const [file, text] of files) refuseUnrendered(file, text);
    forEachObject(files, visit, (document) => typed.safeParse(document).success);
  } else forEachObject(await readManifestFiles(path), visit);
  return manifests;
}

/** What a cluster gets is then not what the files say. */
function refuseUnrendered(path: string, text: string): void {
  const subject = "ClusterExtensions, Subscriptions or catalogs";
  if (/^kustomization\.ya?ml$/.test(basename(path))) throw new Error(`${path} patches ${subject}; ${RENDER}`);
  if (isTemplate(path, text)) throw new Error(`${path} is a Helm template of ${subject}; ${RENDER}`);
}

function isTemplate(path: string, text: string): boolean {
  return /(^|[\\/])templates[\\/]/.test(path) && text.includes("{{");
}

/** A kustomization or a patch may name the kind too, but has no versions. */
function isPlainCrd(path: string, text: string): boolean {
  const isCrd = /kind\W{1,20}CustomResourceDefinition/.test(text) && text.includes("openAPIV3Schema");
  return isCrd && !isTemplate(path, text) && !basename(path).startsWith("kustomization.");
}

/** Other projects have a kind Catalog too. */
function olmKindOf(object: KubernetesObject): string | undefined {
  const { apiVersion, kind } = object;
  const meant = nearestName(kind, ["ClusterExtension", "ClusterCatalog"]);
  if (apiVersion?.startsWith(OLM_GROUP) && meant && meant !== kind)
    throw new Error(`there is no kind ${JSON.stringify(kind)}; write ${meant}`);
  if (kind === "ClusterCatalog") return !apiVersion || apiVersion.includes(".operatorframework.io/") ? kind : undefined;
  const known = kindOf(object);
  return known === "Catalog" && apiVersion !== API_VERSION ? undefined : known;
}

function termsOfClusterCatalog(object: KubernetesObject): CatalogTerms {
  refuseOlderVersion(object);
  refuseUnknownFields(object, CLUSTER_CATALOG_KEYS);
  const { metadata, spec } = parseAs(clusterCatalog, object);
  const { priority, availabilityMode, source } = spec;
  const unavailable = availabilityMode === "Unavailable";
  return { kind: "ClusterCatalog", ...metadata, priority, unavailable, isOffered: true, unguarded: { source } };
}

function termsOfCatalog(object: KubernetesObject): CatalogTerms {
  refuseUnknownFields(object, CATALOG_KEYS);
  const { metadata, spec } = parseAs(catalog, object);
  const { olm, publish, source, packages } = spec;
  const unguarded = publish?.policy === "Automatic" ? { source, packages } : undefined;
  return {
    kind: "Catalog",
    ...metadata,
    priority: olm?.priority ?? 0,
    isOffered: olm !== undefined,
    isForV0: !!spec.catalogSource,
    unguarded,
  };
}

function sourcesOfCatalog(object: KubernetesObject): V0Manifests["sources"] {
  const { metadata, spec } = parseAs(catalog, object);
  if (!spec.catalogSource) return [];
  const { name = metadata.name, namespace = "", priority } = spec.catalogSource;
  return [{ metadata: { name, namespace }, spec: { priority } }];
}
