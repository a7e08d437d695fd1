import { basename } from "node:path";
import type { Source } from "../api/source.ts";
import { DEFAULT_PUBLISH } from "../api/spec.ts";
import type { DeclaredCatalog } from "./manifests.ts";

const LOCAL_POLL_INTERVAL = "2s";

/** A Catalog for each SOURCE of `serve`, named after the source's last part. Local files are watched. */
export function catalogsOf(sources: [argument: string, source: Source][]): DeclaredCatalog[] {
  const names = new Set<string>();
  return sources.map(([argument, given]) => {
    const stem = nameOf(given.local?.path ?? argument);
    let name = stem;
    for (let count = 2; names.has(name); count++) name = `${stem}-${count}`;
    names.add(name);
    const source = given.local ? { ...given, local: { ...given.local, pollInterval: LOCAL_POLL_INTERVAL } } : given;
    return { name, spec: { source, validation: "Strict", publish: DEFAULT_PUBLISH } };
  });
}

function nameOf(location: string): string {
  const last = basename(location.replace(/[#?].*$/, "").replace(/\/(api\/v1\/all|all\.json)$/, ""));
  const stem = last.replace(/[:@].*$/, "").replace(/(\.(git|tar|tgz|gz|zst|jsonl?|ya?ml))+$/, "");
  const name = stem
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60);
  return name.replace(/^-|-$/g, "") || "catalog";
}
