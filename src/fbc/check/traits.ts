import { stableJson } from "../../runtime/hash.ts";
import { embeddedCsv } from "../describe/csv.ts";
import { canonicalJson } from "../read/canonical.ts";
import type { BundleTraits, JsonProperty } from "../graph/graph.ts";
import { hashOf } from "./hash.ts";
import { type bundleRecord, gvkProperty } from "./schemas.ts";
import { anything, flag, listOf, struct, text } from "./shape.ts";

type Bundle = ReturnType<typeof bundleRecord>;

const DEPENDENCIES = new Set(["olm.package.required", "olm.gvk.required", "olm.constraint"]);
const BULKY = new Set(["olm.bundle.object", "olm.csv.metadata"]);
const TOLD_APART = new Set([...DEPENDENCIES, "olm.package", "olm.gvk", "olm.csv.metadata"]);

const installation = struct({
  installModes: listOf(struct({ type: text, supported: flag })),
  apiServiceDefinitions: struct({ owned: listOf(anything) }),
});

export function traitsOf(bundle: Bundle): { traits: BundleTraits; apis?: string[]; properties: JsonProperty[] } {
  const { image, relatedImages, properties } = bundle;
  const apis = sortedSet(properties.filter(({ type }) => type === "olm.gvk").map(({ value }) => apiOf(value)));
  const dependencies = properties.filter(({ type }) => DEPENDENCIES.has(type));
  // Beside an image, embedded objects are only a copy to read.
  const others = properties.filter(({ type }) => !TOLD_APART.has(type) && !(image && type === "olm.bundle.object"));
  // opm lists a bundle's own image among the related ones.
  const related = sortedSet(relatedImages.map((each) => each.image).filter((each) => each !== image));
  const empty = relatedImages.flatMap((each, index) => (each.image ? [] : each.name || `relatedImages[${index}]`));
  return {
    traits: {
      image: image || undefined,
      relatedImages: related.length > 0 ? related : undefined,
      emptyImages: empty.length > 0 ? empty : undefined,
      apisHash: hashOfSet(apis),
      dependenciesHash: hashOfSet(dependencies.map(stableJson)),
      propertiesHash: hashOfSet(others.map(stableJson)),
      dependency: dependencies[0]?.type,
      ...installationOf(bundle),
    },
    apis: apis.length > 0 ? apis : undefined,
    properties: properties
      .filter(({ type }) => !BULKY.has(type))
      .map(({ type, value }) => [type, canonicalJson(value)]),
  };
}

function installationOf({ properties }: Bundle): BundleTraits {
  const spec = properties.find(({ type }) => type === "olm.csv.metadata")?.value ?? embeddedCsv(properties)?.spec;
  const { installModes, apiServiceDefinitions } = installation(spec, "", []);
  const supported = installModes.filter((mode) => mode.supported).map(({ type }) => type);
  const missing = ["OwnNamespace", "SingleNamespace"].filter((mode) => !supported.includes(mode));
  return {
    missingModes: supported.includes("AllNamespaces") && missing.length > 0 ? missing : undefined,
    installModes: installModes.length === 0 || supported.includes("AllNamespaces") ? undefined : sortedSet(supported),
    ownsApiServices: apiServiceDefinitions.owned.length > 0 || undefined,
  };
}

function apiOf(value: unknown): string {
  const { group, version, kind } = gvkProperty(value, "", []);
  return `${group}/${version}/${kind}`;
}

function sortedSet(items: string[]): string[] {
  return [...new Set(items)].sort();
}

function hashOfSet(items: string[]): string | undefined {
  return items.length > 0 ? hashOf(JSON.stringify(sortedSet(items))) : undefined;
}
