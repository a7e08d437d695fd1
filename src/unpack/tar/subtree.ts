import { posix } from "node:path";
import type { Entry } from "../../fbc/pipeline/entry.ts";
import type { Member } from "./members.ts";

/** A path from an archive's root, with no `/` at either end. As in a container, `..` at the root stays there. */
export function cleanPath(name: string): string {
  return posix.resolve("/", name).slice(1);
}

/** `path` relative to `directory`: empty for the directory itself, undefined for anything outside it. */
export function within(directory: string, path: string): string | undefined {
  if (directory === "") return path;
  if (path === directory) return "";
  return path.startsWith(`${directory}/`) ? path.slice(directory.length + 1) : undefined;
}

/** Turns the members of archives into the entries of one directory in them. */
export class Subtree {
  readonly directory: string;
  /** Whether an absolute link starts at the archive's root, as in an image. */
  readonly #isFileSystem: boolean;
  /** Every path that has been a file or link and not a directory since. */
  readonly #leaves = new Set<string>();
  #exists: boolean;
  /** What stands where the directory, or one of its parents, should be. */
  #obstacle: { path: string; link?: string } | undefined;

  constructor(directory: string, options: { isFileSystem: boolean }) {
    this.directory = cleanPath(directory);
    this.#isFileSystem = options.isFileSystem;
    this.#exists = this.directory === "";
  }

  add({ header, content }: Member): Entry[] {
    const fullPath = cleanPath(header.name);
    const path = within(this.directory, fullPath);
    if (header.type !== "directory" && within(fullPath, this.directory) !== undefined) {
      return fullPath === "" ? [] : this.#obstruct(fullPath, header.type === "symlink" ? header.linkname : undefined);
    }
    if (path === undefined) return [];
    this.#exists = true;
    this.#obstacle = undefined;
    if (header.type === "directory") return this.#makeDirectory(path);

    const replaced = this.#makeDirectory(posix.dirname(path));
    this.#leaves.add(path);
    return [...replaced, this.#leaf(path, { header, content })];
  }

  /** Notes that the directory was emptied, or deleted itself. */
  forget({ isKept }: { isKept: boolean }): void {
    this.#exists = isKept || this.directory === "";
    this.#obstacle = undefined;
  }

  /** Why there is no such directory, as the end of a sentence about the archive. Undefined when there is one. */
  problem(): string | undefined {
    if (this.#exists) return undefined;
    const root = this.#isFileSystem ? "/" : "";
    if (!this.#obstacle) return `has no directory ${root}${this.directory}`;
    const { path, link } = this.#obstacle;
    return `has ${link === undefined ? "a file" : `a link to ${link}`} at ${root}${path}, not a directory`;
  }

  #obstruct(path: string, link: string | undefined): Entry[] {
    this.#exists = false;
    this.#obstacle = { path, link };
    return [{ kind: "remove", path: "" }];
  }

  #makeDirectory(directory: string): Entry[] {
    const replaced: Entry[] = [];
    for (let path = directory; path !== "" && path !== "."; path = posix.dirname(path)) {
      if (this.#leaves.delete(path)) replaced.push({ kind: "remove", path });
    }
    return replaced;
  }

  #leaf(path: string, { header, content }: Member): Entry {
    switch (header.type) {
      case "file":
      case "contiguous-file":
        return { kind: "file", path, content };
      case "symlink":
        return { kind: "symlink", path, target: this.#linkTarget(path, header.linkname ?? "") };
      case "link": {
        const fullTarget = cleanPath(header.linkname ?? "");
        const target = within(this.directory, fullTarget);
        // Content outside the directory was not kept, so this is a link that leaves the tree like any other.
        return target ? { kind: "hardlink", path, target } : { kind: "symlink", path, target: `/${fullTarget}` };
      }
      default:
        // A device or a pipe holds no records, but it does replace what was there.
        return { kind: "remove", path };
    }
  }

  /** A link may reach the tree from outside, as `/configs/a` and `../configs/a` do. The reader knows only the tree. */
  #linkTarget(path: string, target: string): string {
    const parent = posix.dirname(path);
    const goesOutside = posix.isAbsolute(target)
      ? this.#isFileSystem
      : this.directory !== "" && posix.join(parent, target).startsWith("../");
    if (!goesOutside) return target;
    const inside = within(this.directory, cleanPath(posix.resolve("/", this.directory, parent, target)));
    return inside === undefined ? target : posix.relative(`/${parent}`, `/${inside}`) || ".";
  }
}
