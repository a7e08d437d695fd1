/**
 * A change to the catalog's tree. Entries come in arrival order and later ones win, over a directory too.
 * Paths are relative to the catalog's directory, with `/` between parts and no `.` or `..` among them.
 */
export type Entry =
  /** `content` must be read, or dropped, before the next entry is asked for. It throws Refused for a fault of this file alone. */
  | { kind: "file"; path: string; content: AsyncIterable<Uint8Array> }
  /** Resolved at the end, from the link's own directory. An absolute target is outside the tree. */
  | { kind: "symlink"; path: string; target: string }
  /** The file that the path `target` holds at this moment. */
  | { kind: "hardlink"; path: string; target: string }
  /** Removes what has arrived at or below `path`, which is empty for the whole tree, except what `spare` names. */
  | { kind: "remove"; path: string; spare?: ReadonlySet<string> };

/** What macOS and git leave in a folder, and all that is below it. */
export function isLitter(path: string): boolean {
  return /(^|\/)(\._[^/]*|\.DS_Store|__MACOSX|\.git)(\/|$)/.test(path);
}
