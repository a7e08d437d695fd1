import { byBytes } from "../../fbc/order.ts";
import { printable } from "../../runtime/wording.ts";
import { crdObject, crdOf, storageOf } from "../crd/crd.ts";
import { type BundleFacts, NO_FACTS } from "../facts.ts";
import { countOfParts, MAX_RULE_PARTS } from "../rules.ts";
import { annotationsFile, type Csv, csvObject, properties, propertiesFile } from "./csv.ts";
import { decode, documentsIn, objectsIn, tooLarge, Unreadable } from "./objects.ts";
import { grantsOf, renderedObjects } from "./render.ts";
import { type Contents, convertedCrds, faultsOf, installModesOf } from "./validate.ts";

/** A bundle's text by path, such as `manifests/csv.yaml`. */
export type BundleFiles = ReadonlyMap<string, string>;

export const ANNOTATIONS = "metadata/annotations.yaml";
const PROPERTIES = "metadata/properties.yaml";

/** Whether OLM reads a file of that path. */
export function isBundleFile(path: string): boolean {
  return path === ANNOTATIONS || path === PROPERTIES || path.startsWith("manifests/");
}

/** What OLM cannot read is a fact like any other. Only a bundle past a limit is a Failure. */
export function factsOf(files: BundleFiles): BundleFacts {
  try {
    return read(files);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { ...NO_FACTS, unreadable: error.message };
  }
}

function read(files: BundleFiles): BundleFacts {
  const contents = contentsOf(files);
  const { csv, crds, others } = contents;
  const { permissions, clusterPermissions } = csv.spec.install.spec;
  const converted = convertedCrds(csv);
  const facts: BundleFacts = {
    faults: faultsOf(contents),
    ownsApiServices: csv.spec.apiservicedefinitions.owned.length > 0,
    installModes: installModesOf(csv),
    crds: crds.map((crd) => ({
      ...crd,
      hasConversionWebhook: crd.hasConversionWebhook || converted.includes(crd.name),
      // The API server ignores a manifest's status.
      storedVersions: storageOf(crd),
    })),
    objects: renderedObjects(csv, others),
    permissions: permissions.flatMap(({ rules }) => rules),
    clusterPermissions: clusterPermissions.flatMap(({ rules }) => rules),
    ...grantsOf(others),
    minKubeVersion: csv.spec.minKubeVersion || undefined,
    maxOpenShiftVersion: maxOpenShiftVersionOf(csv, files),
  };
  if (countOfParts([...facts.permissions, ...facts.clusterPermissions, ...facts.boundRules]) > MAX_RULE_PARTS) {
    throw tooLarge(`has rules that grant over ${MAX_RULE_PARTS} single permissions`);
  }
  return facts;
}

/** One file at a time, so that only the CRDs' short forms pile up. Objects are told apart by their kind alone. */
function contentsOf(files: BundleFiles): Contents {
  const annotations = files.get(ANNOTATIONS);
  if (annotations === undefined) throw new Unreadable(`${ANNOTATIONS} is missing`);
  const [packageName = ""] = Object.values(
    decode(annotationsFile, documentsIn(ANNOTATIONS, annotations)[0], ANNOTATIONS).annotations,
  );

  let csv: Csv | undefined;
  const { crds, others }: Pick<Contents, "crds" | "others"> = { crds: [], others: [] };
  for (const file of [...files.keys()].filter((path) => path.startsWith("manifests/")).sort(byBytes)) {
    const [, folder, below] = file.split("/");
    if (below !== undefined) throw new Unreadable(`manifests/ may hold no folder, but has ${printable(folder ?? "")}`);
    for (const object of objectsIn(file, files.get(file) ?? "")) {
      if (object.kind === "ClusterServiceVersion") csv = decode(csvObject, object, file);
      else if (object.kind === "CustomResourceDefinition") crds.push(crdOf(decode(crdObject, object, file)));
      else others.push(object);
    }
  }
  if (!csv) throw new Unreadable("manifests/ has no ClusterServiceVersion");
  return { packageName, csv, crds, others };
}

function maxOpenShiftVersionOf({ metadata }: Csv, files: BundleFiles): string | undefined {
  const annotation = "the annotation olm.properties";
  let inCsv: unknown;
  try {
    inCsv = JSON.parse(metadata.annotations["olm.properties"] ?? "[]");
  } catch {
    throw new Unreadable(`${annotation} is not JSON`);
  }
  const inFile = decode(propertiesFile, documentsIn(PROPERTIES, files.get(PROPERTIES) ?? "")[0], PROPERTIES).properties;
  const { value } =
    [...decode(properties, inCsv, annotation), ...inFile].find(({ type }) => type === "olm.maxOpenShiftVersion") ?? {};
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}
