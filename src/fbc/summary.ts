import type { PackageSummary } from "../api/content.ts";
import { bundleRecord } from "./check/schemas.ts";
import { struct, text } from "./check/shape.ts";
import { embeddedCsv } from "./csv.ts";
import type { PackageGraph } from "./graph.ts";
import { clip } from "./wording.ts";

const MAX_NAME_CHARACTERS = 200;
const MAX_DESCRIPTION_CHARACTERS = 500;

const described = struct({ displayName: text, description: text, annotations: struct({ description: text }) });

/** `record` is the package's own, and `head` the bundle at the head of its default channel. */
export function summarise(graph: PackageGraph, record: unknown, head: unknown): PackageSummary {
  const versions = new Map(graph.bundles.map(({ name, version }) => [name, version]));
  const csv = describeBundle(head);
  const description = described(record, "", []).description || csv?.annotations.description || csv?.description;
  return {
    name: graph.name,
    displayName: oneLine(csv?.displayName, MAX_NAME_CHARACTERS),
    description: oneLine(description, MAX_DESCRIPTION_CHARACTERS),
    defaultChannel: graph.defaultChannel,
    channels: graph.channels.map(({ name, head }) => ({ name, head, version: versions.get(head ?? "") })),
    bundles: graph.bundles.length,
    deprecated: graph.deprecations.some(({ schema }) => schema === "olm.package"),
  };
}

function oneLine(words: string | undefined, characters: number): string | undefined {
  return clip((words ?? "").replace(/[\s\p{Cc}]+/gu, " ").trim(), characters) || undefined;
}

function describeBundle(bundle: unknown): ReturnType<typeof described> | undefined {
  const { properties } = bundleRecord(bundle, "", []);
  const metadata = properties.find(({ type }) => type === "olm.csv.metadata");
  if (metadata) return described(metadata.value, "", []);
  const csv = embeddedCsv(properties);
  return csv && { ...described(csv.spec, "", []), annotations: described(csv.metadata, "", []).annotations };
}
