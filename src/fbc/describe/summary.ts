import type { PackageSummary } from "../../api/content.ts";
import type { CheckedPackage } from "../check/checker.ts";
import { iconOf } from "./icon.ts";
import { bundleRecord } from "../check/schemas.ts";
import { listOf, struct, text } from "../check/shape.ts";
import { embeddedCsv } from "./csv.ts";
import type { PackageGraph } from "../graph/graph.ts";
import { clip } from "../../runtime/wording.ts";

const MAX_NAME_CHARACTERS = 200;
const MAX_DESCRIPTION_CHARACTERS = 500;
const MAX_TERMS = 50;
const MAX_TERM_CHARACTERS = 100;

const described = struct({
  displayName: text,
  description: text,
  keywords: listOf(text),
  annotations: struct({ description: text, categories: text }),
});

export function summarise({ graph, record: own, defaultHead }: CheckedPackage): PackageSummary {
  const [record, head]: unknown[] = [own, defaultHead].map(
    (member) => member?.read && JSON.parse(member.read().toString()),
  );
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
    hasIcon: iconOf(record) ? true : undefined,
    keywords: termsOf(csv?.keywords ?? []),
    categories: termsOf(csv?.annotations.categories.split(",") ?? []),
    provides: providedByHeads(graph),
  };
}

function termsOf(written: string[]): string[] | undefined {
  const terms = [...new Set(written.flatMap((term) => oneLine(term, MAX_TERM_CHARACTERS) ?? []))];
  return terms.length > 0 ? terms.slice(0, MAX_TERMS) : undefined;
}

function providedByHeads({ channels, bundles, apis = {} }: PackageGraph): string[] | undefined {
  const heads = new Set(channels.map(({ head }) => head));
  const provided = bundles.flatMap(({ name, apisHash = "" }) => (heads.has(name) && apis[apisHash]) || []);
  return provided.length > 0 ? [...new Set(provided)].sort() : undefined;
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
