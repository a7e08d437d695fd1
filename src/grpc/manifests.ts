// The manifests that opm sends with a bundle.
import { firstDocument } from "../fbc/check/bundle.ts";
import { anything, base64, listOf, struct, text } from "../fbc/check/shape.ts";
import { DEFAULT_LIMITS } from "../fbc/limits.ts";
import { canonicalJson } from "../fbc/read/canonical.ts";
import { isFields } from "../fbc/read/fields.ts";
import { parseYaml } from "../fbc/read/yaml.ts";
import type { Bundle } from "./messages.ts";

const KIND = "ClusterServiceVersion";
/** How opm starts an object, in which the keys are sorted. */
const JSON_START = /^\{"apiVersion":"[^"]*","kind":"([^"]*)"/;

const bundleRecord = struct({
  name: text,
  properties: listOf(struct({ type: text, value: anything })),
  relatedImages: listOf(struct({ name: text, image: text })),
});
const packageRecord = struct({ description: text, icon: struct({ base64data: base64, mediatype: text }) });
const embedded = struct({ data: anything });
const csvMetadata = struct({
  annotations: anything,
  labels: anything,
  crdDescriptions: anything,
  apiServiceDefinitions: anything,
  description: text,
  displayName: text,
  provider: anything,
  maturity: text,
  minKubeVersion: text,
  installModes: anything,
  keywords: anything,
  links: anything,
  maintainers: anything,
  nativeAPIs: anything,
});

/** The package's record is asked for only where the CSV has to be made up. */
export async function manifestsOf(
  record: unknown,
  version: string | undefined,
  ofPackage: () => Promise<unknown>,
): Promise<Pick<Bundle, "csvJson" | "object">> {
  const bundle = bundleRecord(record, "", []);
  const valuesOf = (wanted: string): unknown[] =>
    bundle.properties.filter(({ type }) => type === wanted).map(({ value }) => value);
  const object = valuesOf("olm.bundle.object").flatMap((value) => jsonOf(embedded(value, "", []).data) ?? []);
  const [csvJson, [metadata]] = [object.find(isCsv), valuesOf("olm.csv.metadata")];
  if (csvJson || metadata === undefined) return { csvJson, object };
  const made = Buffer.from(JSON.stringify(csvOf(bundle, version, metadata, await ofPackage())));
  return { csvJson: made, object: object.length > 0 ? object : [made] };
}

function jsonOf(data: unknown): Buffer | undefined {
  const bytes = Buffer.from(typeof data === "string" ? data : base64(data, "", []), "base64");
  if (/^\s*\{/.test(bytes.toString("latin1", 0, 1024))) return bytes;
  try {
    return Buffer.from(canonicalJson(parseYaml(firstDocument(bytes.toString()), 1, DEFAULT_LIMITS)));
  } catch {
    // Only Lenient validation lets such an object through.
    return undefined;
  }
}

function isCsv(json: Buffer): boolean {
  const [, kind] = JSON_START.exec(json.toString("latin1", 0, 200)) ?? [];
  if (kind !== undefined || !json.includes(KIND)) return kind === KIND;
  try {
    return JSON.parse(json.toString()).kind === KIND;
  } catch {
    return false;
  }
}

/** packageserver hides a channel whose head has no CSV. */
function csvOf(bundle: ReturnType<typeof bundleRecord>, version = "", metadata: unknown, owner: unknown): object {
  const { annotations, labels, crdDescriptions, apiServiceDefinitions, displayName, description, provider, ...rest } =
    csvMetadata(metadata, "", []);
  const { icon, description: ofPackage } = packageRecord(owner, "", []);
  const optional = {
    ...rest,
    description: description || ofPackage,
    // Go reads it as bytes, and so drops its line breaks.
    icon: icon.base64data ? [{ ...icon, base64data: icon.base64data.replace(/[\r\n]/g, "") }] : [],
    relatedImages: bundle.relatedImages,
  };
  return {
    kind: KIND,
    apiVersion: "operators.coreos.com/v1alpha1",
    metadata: { name: bundle.name, ...filled({ labels, annotations }) },
    spec: {
      install: { strategy: "deployment", spec: { deployments: null } },
      version,
      customresourcedefinitions: filled(crdDescriptions),
      apiservicedefinitions: filled(apiServiceDefinitions),
      displayName,
      provider: filled(provider),
      cleanup: { enabled: false },
      ...filled(optional),
    },
    status: { cleanup: {} },
  };
}

/** Without the fields that Go's `omitempty` leaves out. */
function filled(fields: unknown): object {
  const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
  return isFields(fields) ? Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) : {};
}
