import { posix } from "node:path";
import type { Finding } from "../../api/content.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import type { Rule } from "../check/rules.ts";
import type { Runs } from "./runs.ts";
import type { CatalogFile } from "./tree.ts";

const FOLDERS_SHOWN = 10;
/** A file that breaks one of these holds something other than records. */
export const STRAY_RULES: Rule[] = ["record-missing-schema", "catalog-template"];

/**
 * The one finding for a directory that is above the catalog, such as a repository's root or the parent of a catalog for
 * each version. `faulty` are the files that cannot be read or hold something other than records.
 */
export function wrongDirectory(files: CatalogFile[], runs: Runs, faulty: string[]): Finding | undefined {
  const folders = new Map<string, Set<string>>();
  const strays = new Set(faulty);
  for (const { path, parsed } of files) {
    const records = parsed.runs.flatMap((run) => (run.factsLength ? runs.factsOf(run).records : []));
    for (const { schema, name, broken } of records) {
      if (broken?.some(([rule]) => STRAY_RULES.includes(rule))) strays.add(path);
      if (schema !== "olm.package") continue;
      const parent = posix.dirname(path);
      const folder = posix.basename(parent) === name ? posix.dirname(parent) : parent;
      if (folder === ".") return undefined;
      folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(name));
    }
  }
  const all = [...folders.values()].flatMap((names) => [...names]);
  const areVersions = all.length >= 1.5 * new Set(all).size;
  const isInside = (path: string): boolean => [...folders.keys()].some((folder) => path.startsWith(`${folder}/`));
  const isBelow = folders.size === 1 && faulty.length > 0 && !faulty.some(isInside);
  if (folders.size === 0 || !(areVersions || isBelow)) return undefined;
  const names = firstFew([...folders.keys()].map(quote), FOLDERS_SHOWN);
  const message = areVersions
    ? `this directory holds several catalogs, ${names}; name one with --directory or directory`
    : `the catalog seems to be in ${names}, since ${firstFew(faulty.map(quote))} beside it cannot be part of one; name that folder with --directory or directory`;
  const inside = firstFew([...strays].filter(isInside).map(quote), FOLDERS_SHOWN);
  const ignore = inside
    ? `, and list ${inside} in a .indexignore in that folder, since it is no part of a catalog`
    : "";
  return { rule: "catalog-wrong-directory", severity: "error", message: message + ignore };
}
