// The files of a bundle that OLM reads, from an image's entries or a folder.
import { readdir, readFile, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { codeOf, Failure, invalidSource } from "../../api/failure.ts";
import { ANNOTATIONS, type BundleFiles, isBundleFile } from "../../bundle/read/bundle.ts";
import { MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, tooLarge } from "../../bundle/read/objects.ts";
import { type Entry, isLitter } from "../../fbc/pipeline/entry.ts";
import { SAVE_AS_UTF8, textOf } from "../../runtime/text.ts";
import { printable } from "../../runtime/wording.ts";
import { within } from "../tar/subtree.ts";

class Budget {
  #files = 0;
  #bytes = 0;

  spend(files: number, bytes: number): void {
    if ((this.#files += files) > MAX_BUNDLE_FILES || (this.#bytes += bytes) > MAX_BUNDLE_BYTES) throw tooLarge();
  }
}

export async function filesOfEntries(entries: AsyncIterable<Entry>): Promise<BundleFiles> {
  const [files, links, budget] = [new Map<string, string>(), new Map<string, string>(), new Budget()];
  for await (const entry of entries) {
    const { path } = entry;
    if (entry.kind === "remove") {
      for (const known of [files, links])
        for (const each of known.keys())
          if (within(path, each) !== undefined && !entry.spare?.has(each)) known.delete(each);
    } else if (isBundleFile(path)) {
      budget.spend(1, 0);
      links.delete(path);
      if (entry.kind === "file") files.set(path, await textOfContent(path, entry.content, budget));
      else links.set(path, entry.kind === "hardlink" ? entry.target : posix.join(posix.dirname(path), entry.target));
    }
  }
  for (const [path, target] of links) {
    const text = files.get(target);
    if (text === undefined)
      throw invalidSource(`${printable(path)} is a link that leaves manifests/; put a file there`);
    budget.spend(0, text.length);
    files.set(path, text);
  }
  return files;
}

export async function filesOfFolder(folder: string): Promise<BundleFiles> {
  const [files, budget] = [new Map<string, string>(), new Budget()];
  for (const part of ["manifests", "metadata"]) {
    const names = await readdir(join(folder, part), { recursive: true }).catch((error: unknown) => {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
      throw error;
    });
    for (const path of names.map((name) => `${part}/${name.replaceAll("\\", "/")}`)) {
      const found = isBundleFile(path) && !isLitter(path) ? await stat(join(folder, path)) : undefined;
      if (!found?.isFile()) continue;
      budget.spend(1, found.size);
      files.set(path, requireText(path, await readFile(join(folder, path))));
    }
  }
  if (files.has(ANNOTATIONS) || [...files.keys()].some((path) => path.startsWith("manifests/"))) return files;
  const message = `${folder} is no bundle's folder, which has manifests/ and ${ANNOTATIONS}; check the path`;
  throw new Failure("InvalidSource", message, { retry: "withBackoff" });
}

async function textOfContent(path: string, content: AsyncIterable<Uint8Array>, budget: Budget): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of content) {
    budget.spend(0, chunk.length);
    chunks.push(chunk);
  }
  return requireText(path, Buffer.concat(chunks));
}

function requireText(path: string, bytes: Uint8Array): string {
  const text = textOf(bytes);
  if (text === undefined) throw invalidSource(`${printable(path)}: ${SAVE_AS_UTF8}`);
  return text;
}
