import { ANNEX_POINTER } from "../read/pointers.ts";
import { byBytes } from "../order.ts";
import { INDEX_IGNORE, IgnoreRules } from "../read/index-ignore.ts";
import { OR_IGNORE } from "../read/refusal.ts";
import { quote } from "../../runtime/wording.ts";
import { type ParsedFile, refusedFile } from "./file.ts";

type Leaf = ParsedFile | { target: string };
type Directory = Map<string, Directory | Leaf>;

export interface CatalogFile {
  path: string;
  parsed: ParsedFile;
}

/** As on Linux. */
const MAX_LINKS_FOLLOWED = 40;

/** The files and links that have arrived so far. */
export class Tree {
  readonly #root: Directory = new Map();

  put(path: string, leaf: Leaf): void {
    const parts = path.split("/");
    const name = parts.pop() ?? "";
    let directory = this.#root;
    for (const part of parts) {
      const existing = directory.get(part);
      const child: Directory = existing instanceof Map ? existing : new Map();
      directory.set(part, child);
      directory = child;
    }
    directory.set(name, leaf);
  }

  hardlink(path: string, target: string): void {
    const node = this.#find(target);
    const problem = `this is a hard link to ${quote(target)}, which is not a file of the catalog`;
    this.put(path, !node || node instanceof Map ? refusedFile(`${problem}; copy the file in, ${OR_IGNORE}`) : node);
  }

  remove(path: string, spare: ReadonlySet<string> | undefined): void {
    const slash = path.lastIndexOf("/");
    const parent = this.#find(path.slice(0, Math.max(slash, 0)));
    if (path === "") for (const name of this.#root.keys()) prune(this.#root, name, name, spare);
    else if (parent instanceof Map) prune(parent, path.slice(slash + 1), path, spare);
  }

  /** Empties the tree, and gives the files that are part of the catalog in walk order, with links followed. */
  takeFiles(): CatalogFile[] {
    const files: CatalogFile[] = [];
    const rules = new IgnoreRules();
    const faultyRules: CatalogFile[] = [];
    walk(this.#root, "", (path, name, leaf) => {
      const parsed = "target" in leaf ? this.#follow(path, leaf.target) : leaf;
      if (name !== INDEX_IGNORE) files.push({ path, parsed });
      else if (parsed.text !== undefined) rules.add(path, parsed.text);
      else faultyRules.push({ path, parsed: refusedFile("this must be a UTF-8 file of patterns, of at most 1 MiB") });
    });
    this.#root.clear();
    return [...faultyRules, ...files.filter(({ path }) => !rules.ignores(path))];
  }

  #find(path: string): Directory | Leaf | undefined {
    let node: Directory | Leaf | undefined = this.#root;
    for (const part of path === "" ? [] : path.split("/")) node = node instanceof Map ? node.get(part) : undefined;
    return node;
  }

  #follow(path: string, target: string): ParsedFile {
    if (target.includes(".git/annex/objects/")) return refusedFile(ANNEX_POINTER);
    const found = resolve(this.#root, path);
    if (typeof found !== "string") return found;
    return refusedFile(`this links to ${quote(target)}, which ${found}; put a file in its place, ${OR_IGNORE}`);
  }
}

function walk(directory: Directory, prefix: string, visit: (path: string, name: string, leaf: Leaf) => void): void {
  for (const name of [...directory.keys()].sort(byBytes)) {
    const node = directory.get(name);
    if (node instanceof Map) walk(node, `${prefix}${name}/`, visit);
    else if (node) visit(prefix + name, name, node);
  }
}

function prune(parent: Directory, name: string, path: string, spare: ReadonlySet<string> | undefined): void {
  const node = parent.get(name);
  if (node instanceof Map && spare?.size) {
    for (const child of node.keys()) prune(node, child, `${path}/${child}`, spare);
    if (node.size === 0) parent.delete(name);
  } else if (!spare?.has(path)) parent.delete(name);
}

/** The file at a path, or what is wrong with the path. */
function resolve(root: Directory, path: string): ParsedFile | string {
  const ahead = path.split("/").reverse();
  const behind = [root];
  let links = 0;
  for (let part = ahead.pop(); part !== undefined; part = ahead.pop()) {
    if (part === "" || part === ".") continue;
    if (part === "..") {
      behind.pop();
      if (behind.length === 0) return "is outside the catalog";
      continue;
    }
    const node = behind.at(-1)?.get(part);
    if (!node) return "does not exist";
    if (node instanceof Map) behind.push(node);
    else if (!("target" in node)) return ahead.length === 0 ? node : "does not exist";
    else if (node.target.startsWith("/")) return "is outside the catalog";
    else if (++links > MAX_LINKS_FOLLOWED) return "leads round in a circle";
    else for (const step of node.target.split("/").reverse()) ahead.push(step);
  }
  return "is a directory";
}
