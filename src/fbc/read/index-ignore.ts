import { compileGlob } from "../filter/glob.ts";

export const INDEX_IGNORE = ".indexignore";

interface Pattern {
  includes: boolean;
  matches(path: string[]): boolean;
}

/** Every `.indexignore` of a tree, as opm applies them: unlike in git, `!` reaches into an ignored directory. */
export class IgnoreRules {
  readonly #byDirectory = new Map<string, { order: number; depth: number; patterns: Pattern[] }>();

  /** Call it in walk order, because the last pattern that matches wins. */
  add(path: string, text: string): void {
    const directory = path.split("/").slice(0, -1);
    const patterns = text
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter((line) => line !== "" && !line.startsWith("#"))
      .map(compilePattern);
    this.#byDirectory.set(directory.join("/"), { order: this.#byDirectory.size, depth: directory.length, patterns });
  }

  ignores(path: string): boolean {
    if (this.#byDirectory.size === 0) return false;
    const parts = path.split("/");
    const files = parts.flatMap((_, depth) => this.#byDirectory.get(parts.slice(0, depth).join("/")) ?? []);
    for (const { depth, patterns } of files.sort((a, b) => b.order - a.order)) {
      const below = parts.slice(depth);
      const last = patterns.findLast((pattern) => pattern.matches(below));
      if (last) return !last.includes;
    }
    return false;
  }
}

function compilePattern(line: string): Pattern {
  const includes = line.startsWith("!");
  const directoryOnly = line.endsWith("/");
  const glob = line.slice(includes ? 1 : 0, directoryOnly ? -1 : undefined);
  const partsMatched = glob.includes("/") ? compileAnchored(glob) : compileName(glob);
  return {
    includes,
    matches(path) {
      const count = partsMatched(path);
      return count > 0 && !(directoryOnly && count === path.length);
    },
  };
}

/** The result gives the number of a path's parts up to the end of the match, or 0 for none. */
function compileName(glob: string): (path: string[]) => number {
  const matches = compileGlob(glob);
  return (path) => path.findIndex(matches) + 1;
}

function compileAnchored(glob: string): (path: string[]) => number {
  const steps = glob.split("/").flatMap((part, index, parts) => {
    if (part === "" || part === "**") return [];
    return { anyDepth: parts[index - 1] === "**", matches: part.includes("**") ? () => false : compileGlob(part) };
  });
  return (path) => {
    let count = 0;
    for (const { anyDepth, matches } of steps) {
      const found = path.slice(count, anyDepth ? undefined : count + 1).findIndex(matches);
      if (found < 0) return 0;
      count += found + 1;
    }
    return count;
  };
}
