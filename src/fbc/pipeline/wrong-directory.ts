import { posix } from "node:path";
import type { Finding } from "../../api/content.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import type { Runs } from "./runs.ts";
import type { CatalogFile } from "./tree.ts";

const FOLDERS_SHOWN = 10;

/**
 * The one finding for a directory that is above the catalog, such as a repository's root or the parent of a catalog for
 * each version. `faulty` are the files that cannot be read or hold something other than records.
 */
export function wrongDirectory(files: CatalogFile[], runs: Runs, faulty: string[]): Finding | undefined {
  const folders = new Map<string, Set<string>>();
  for (const { path, parsed } of files) {
    for (const { schema, name } of parsed.runs.flatMap((run) => (run.factsLength ? runs.factsOf(run).records : []))) {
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
  return { rule: "catalog-wrong-directory", severity: "error", message };
}
