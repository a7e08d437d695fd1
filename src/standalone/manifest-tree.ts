import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { textOfFile } from "../runtime/text.ts";
import { MANIFEST_NAME, type ManifestFiles } from "./manifest-files.ts";

/**
 * The YAML and JSON files in and below a folder whose text is wanted, each once however many links lead to it.
 * Hidden names are passed over, and with them the `..data` of a mounted ConfigMap.
 */
export async function readManifestTree(
  root: string,
  isWanted: (text: string, path: string) => boolean,
): Promise<ManifestFiles> {
  const files: ManifestFiles = [];
  const seen = new Set<string>();
  const isNew = async (path: string): Promise<boolean> => {
    const real = await realpath(path);
    return !seen.has(real) && Boolean(seen.add(real));
  };
  async function walk(folder: string): Promise<void> {
    if (!(await isNew(folder))) return;
    for (const name of (await readdir(folder)).sort()) {
      if (name.startsWith(".") || name === "node_modules") continue;
      const path = join(folder, name);
      if (await isFolder(path)) await walk(path);
      else if (MANIFEST_NAME.test(name) && (await isNew(path))) {
        const text = textOfFile(path, await readFile(path));
        if (isWanted(text, path)) files.push([path, text]);
      }
    }
  }
  await walk(root);
  return files;
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}
