// What a bundle says of itself. Any field may be missing or of another type.
import { load } from "js-yaml";
import type { CatalogRecord } from "../../client/index.ts";

export interface Details {
  /** Markdown. */
  description: string;
  provider: string;
  capabilities: string;
  links: { name: string; url: string }[];
}

function at(value: unknown, ...path: string[]): unknown {
  return path.reduce<unknown>((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}

function textAt(value: unknown, ...path: string[]): string {
  const found = at(value, ...path);
  return typeof found === "string" ? found : "";
}

function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function isSafeLink(url: string): boolean {
  return /^(https?:\/\/|mailto:)/i.test(url);
}

export function detailsOf(bundle: CatalogRecord | undefined): Details {
  const valuesOf = (type: string): unknown[] =>
    listAt(bundle, "properties").flatMap((property) => (at(property, "type") === type ? [at(property, "value")] : []));
  const [metadata] = valuesOf("olm.csv.metadata");
  const csv = metadata ? undefined : valuesOf("olm.bundle.object").map(parseIfCsv).find(Boolean);
  const [spec, annotations] = [metadata ?? at(csv, "spec"), at(metadata ?? at(csv, "metadata"), "annotations")];
  const links = [
    ...listAt(spec, "links").map((link) => ({ name: textAt(link, "name"), url: textAt(link, "url") })),
    { name: "Repository", url: textAt(annotations, "repository") },
  ];
  return {
    description: textAt(spec, "description"),
    provider: textAt(spec, "provider", "name"),
    capabilities: textAt(annotations, "capabilities"),
    links: links.filter(({ url }) => isSafeLink(url)),
  };
}

function parseIfCsv(object: unknown): unknown {
  try {
    const bytes = atob(textAt(object, "data"));
    if (!bytes.includes("ClusterServiceVersion")) return undefined;
    const text = new TextDecoder().decode(Uint8Array.from(bytes, (character) => character.charCodeAt(0)));
    const parsed: unknown = text.startsWith('{"') ? JSON.parse(text) : load(text);
    return at(parsed, "kind") === "ClusterServiceVersion" ? parsed : undefined;
  } catch {
    // No rule requires that it parses.
    return undefined;
  }
}
