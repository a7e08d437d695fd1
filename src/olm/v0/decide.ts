// What a Catalog with `spec.catalogSource` needs on the cluster, and how it stands with OLM v0.
import { API_VERSION, type Catalog, GROUP } from "../../api/catalog.ts";
import { isProtected } from "../../api/read-access.ts";
import type { ReadAccess } from "../../api/spec.ts";
import { conditionOf } from "../../api/status.ts";
import { addressOf } from "../../grpc/address.ts";
import {
  type CatalogSource,
  isClearedFor,
  isOwnedBy,
  keyOf,
  markOf,
  wantedKey,
} from "../../guard/v0/catalog-source.ts";
import { nameOf, namespaceOf } from "../../plan/v0/source.ts";
import type { MirrorState } from "../../ports/installation.ts";
import { stableJson } from "../../runtime/stable-json.ts";
import { OWNER_ANNOTATION } from "../cluster-catalog.ts";
import { contested } from "../contests.ts";
import { no } from "../mirror.ts";
import { referenceTo } from "../ownership.ts";
import type { SourceWrite } from "./ports.ts";

/** On a CatalogSource that was put under guard, the spec that it had. */
const ORIGINAL_ANNOTATION = `${GROUP}/original-spec`;
const MANAGED_BY = "operatorframework.io/managed-by";

export interface Observed {
  catalog: Catalog;
  sources: readonly CatalogSource[];
  hasService: boolean;
  /** The controller's. */
  namespace: string;
  globalNamespace: string;
  defaultReadAccess?: ReadAccess;
  refusal?: string;
  isContested?: boolean;
}

export function keyFor({
  catalog: { metadata, spec },
  globalNamespace,
}: Pick<Observed, "catalog" | "globalNamespace">): string | undefined {
  return spec.catalogSource && wantedKey(metadata.name, spec.catalogSource, globalNamespace);
}

/** The one write that brings a Catalog closer to rest. An unreachable source blocks all that see it, so the Service comes first and goes last. */
export function nextWrite(observed: Observed): SourceWrite | undefined {
  const { catalog, sources, hasService } = observed;
  if (catalog.metadata.deletionTimestamp) return undefined;
  const key = keyFor(observed);
  const owned = sources.filter((source) => isOwnedBy(source, catalog) && !source.metadata.deletionTimestamp);
  const asked = owned.find(isAskedBack);
  const given = asked && handedBack(asked, catalog);
  if (given) return { kind: "update", source: given };
  const stray = owned.find((source) => keyOf(source) !== key);
  if (stray) return { kind: "delete", source: stray };
  if (!key) return hasService ? { kind: "deleteService", catalog } : undefined;
  if (!hasService) return { kind: "createService", catalog };

  const target = sources.find((source) => keyOf(source) === key);
  const isOwned = target && owned.includes(target);
  if (!isOwned && (obstacleOf(target, observed) || !isClearedFor(catalog, markOf(key, target)))) return undefined;
  const wanted = wantedSource(key, target, observed);
  if (!target) return { kind: "create", source: wanted };
  return isOwned && stableJson(target.spec) === stableJson(wanted.spec)
    ? undefined
    : { kind: "update", source: wanted };
}

/** What runs a pod goes. The rest, such as the `secrets` that pull bundles, stays as someone has set it. */
function wantedSource(key: string, target: CatalogSource | undefined, { catalog, namespace }: Observed): CatalogSource {
  const { image: _a, configMap: _b, grpcPodConfig: _c, updateStrategy: _d, priority: _e, ...kept } = target?.spec ?? {};
  const { priority, displayName } = catalog.spec.catalogSource ?? {};
  const spec = {
    ...kept,
    sourceType: "grpc",
    address: addressOf(catalog.metadata.name, namespace),
    // OLM's own writes leave a zero out.
    ...(priority && { priority }),
    ...(displayName && { displayName }),
  };
  if (target && isOwnedBy(target, catalog)) return { ...target, spec };
  const metadata = {
    ...target?.metadata,
    name: nameOf(key),
    namespace: namespaceOf(key),
    ...(target && {
      annotations: { ...target.metadata.annotations, [ORIGINAL_ANNOTATION]: JSON.stringify(target.spec) },
    }),
    ownerReferences: [
      ...(target?.metadata.ownerReferences ?? []),
      { ...referenceTo("Catalog", catalog), controller: undefined },
    ],
  };
  return { metadata, spec };
}

function isAskedBack({ metadata }: CatalogSource): boolean {
  return metadata.annotations?.[OWNER_ANNOTATION] === "CatalogSource";
}

/** It gets the image that is served, by digest, since the tag may have moved to something unreviewed. Undefined where no image has that content. */
function handedBack(source: CatalogSource, { metadata: { uid }, status }: Catalog): CatalogSource | undefined {
  const { resolvedSource, filter } = status.revision ?? {};
  const image = filter ? undefined : resolvedSource?.image?.ref;
  if (!image) return undefined;
  const { [ORIGINAL_ANNOTATION]: original, ...annotations } = source.metadata.annotations ?? {};
  const { address: _, ...spec } = source.spec;
  const ownerReferences = source.metadata.ownerReferences?.filter((owner) => owner.uid !== uid);
  return {
    metadata: { ...source.metadata, annotations, ownerReferences },
    spec: { ...spec, ...podConfigIn(original), image },
  };
}

function podConfigIn(original = "{}"): object {
  try {
    const { grpcPodConfig } = JSON.parse(original);
    return { grpcPodConfig };
  } catch {
    return {};
  }
}

export function stateOf(observed: Observed): MirrorState {
  const { catalog, sources, namespace, refusal } = observed;
  const key = keyFor(observed);
  const subject = `the CatalogSource "${key}"`;
  const target = sources.find((source) => keyOf(source) === key);
  const obstacle = obstacleOf(target, observed);
  if (obstacle) return obstacle;
  if (refusal !== undefined) return no("Refused", `cannot write ${subject} or its Service: ${refusal}`);
  if (observed.isContested) return contested(subject, "stop that program, which may be a GitOps sync");
  if (!target || !isOwnedBy(target, catalog)) return no("Pending", `${target ? "taking over" : "creating"} ${subject}`);
  if (isAskedBack(target)) {
    const fix = "set its spec.image, and remove its spec.address and its owner reference, by hand";
    return no("Refused", `${subject} cannot be handed back, since no source image has the served content; ${fix}`);
  }
  const { address, lastObservedState: state = "nothing yet" } = target.status?.connectionState ?? {};
  // OLM passes through the other states whenever it connects anew, as after each publication.
  const wasConnected = conditionOf(catalog.status, "OfferedToOLM")?.status === "True" && state !== "TRANSIENT_FAILURE";
  if (address === addressOf(catalog.metadata.name, namespace) && (state === "READY" || wasConnected))
    return {
      holds: true,
      reason: "Offered",
      message: `OLM reads the served revision through ${subject}`,
      digest: catalog.status.revision?.digest,
    };
  return state === "TRANSIENT_FAILURE"
    ? no("Unreachable", `OLM cannot connect to ${subject}; check that a NetworkPolicy lets it reach port 50051`)
    : no("Pending", `OLM has not connected to ${subject} yet`);
}

function obstacleOf(
  target: CatalogSource | undefined,
  { catalog, defaultReadAccess }: Observed,
): MirrorState | undefined {
  const isOwned = target && isOwnedBy(target, catalog);
  if (target && !isOwned) {
    const { annotations = {}, labels = {}, ownerReferences = [] } = target.metadata;
    const clash = (fix: string): MirrorState =>
      no("NameClash", `the CatalogSource "${keyOf(target)}" is not this Catalog's; ${fix}`);
    const other = ownerReferences.find(({ apiVersion }) => apiVersion === API_VERSION);
    if (other) return clash(`Catalog "${other.name}" has it, so give spec.catalogSource another name`);
    if ((annotations[MANAGED_BY] ?? labels[MANAGED_BY]) === "marketplace-operator")
      return clash(
        'OpenShift would undo any edit of it, so disable it in the OperatorHub "cluster", and this Catalog takes its name',
      );
    if (annotations[OWNER_ANNOTATION] !== "Catalog")
      return clash(
        `give spec.catalogSource another name, or give it the annotation ${OWNER_ANNOTATION}=Catalog to put it under this Catalog`,
      );
  }
  if (isProtected(catalog, { access: defaultReadAccess }))
    return no(
      "ReadsProtected",
      "this install's default read access is RBAC, and OLM sends no token; set spec.readAccess to Open",
    );
  if (isOwned ? catalog.status.revision : conditionOf(catalog.status, "Serving")?.status === "True") return undefined;
  return no(
    "NotServing",
    "it is offered once a revision is served, because a source that does not answer stops OLM's resolution",
  );
}
