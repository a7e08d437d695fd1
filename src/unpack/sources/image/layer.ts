import { posix } from "node:path";
import type { Member } from "../../tar/members.ts";
import { cleanPath, type Subtree, within } from "../../tar/subtree.ts";
import type { Entry } from "../../../fbc/pipeline/entry.ts";

const WHITEOUT = ".wh.";
const OPAQUE = ".wh..wh..opq";
const MAX_PEEKED = 100;

/** Applies the members of one layer over those below it, as a container runtime does. */
export class Layer {
  readonly #subtree: Subtree;
  readonly #members: AsyncGenerator<Member>;
  readonly #peeked: Member[] = [];
  /** A marker may come after the files that it must spare: it applies to lower layers only. */
  readonly #written = new Set<string>();
  #hasDirectory = false;
  /** Whether leaving this layer out could change the catalog. */
  touchesCatalog = false;

  constructor(subtree: Subtree, members: AsyncGenerator<Member>) {
    this.#subtree = subtree;
    this.#members = members;
  }

  /** Reads up to its first file of the catalog. Tools write the marker that deletes a directory before what they add. */
  async peek(): Promise<{ hidesAll: boolean; isWaiting: boolean }> {
    const { directory } = this.#subtree;
    let hidesAll = false;
    for (let next = await this.#members.next(); !next.done; next = await this.#members.next()) {
      const { header } = next.value;
      const path = cleanPath(header.name);
      const target = isMarker(path) ? hiddenBy(path) : path;
      if (target === undefined || (within(directory, target) ?? within(target, directory)) === undefined) continue;
      this.#peeked.push(next.value);
      hidesAll ||= isMarker(path) && within(target, directory) !== undefined;
      const hasContent = header.type !== "directory" && !isMarker(path);
      if (hidesAll || hasContent || this.#peeked.length === MAX_PEEKED) return { hidesAll, isWaiting: true };
    }
    return { hidesAll, isWaiting: false };
  }

  async *entries(): AsyncGenerator<Entry> {
    for (const member of this.#peeked) yield* this.#apply(member);
    for await (const member of this.#members) yield* this.#apply(member);
  }

  close(): void {
    this.#members.return(undefined).catch(() => {});
  }

  #apply(member: Member): Entry[] {
    const path = cleanPath(member.header.name);
    const entries = isMarker(path) ? this.#whiteOut(path) : this.#add(path, member);
    this.touchesCatalog ||= entries.length > 0;
    return entries;
  }

  #add(path: string, member: Member): Entry[] {
    const inside = within(this.#subtree.directory, path);
    this.#hasDirectory ||= inside !== undefined;
    // Even an empty directory would replace a file of that name in some other image's lower layer.
    this.touchesCatalog ||= Boolean(inside);
    const entries = this.#subtree.add(member);
    for (const entry of entries) if (entry.kind !== "remove") this.#written.add(entry.path);
    return entries;
  }

  #whiteOut(marker: string): Entry[] {
    const { directory } = this.#subtree;
    const hidden = hiddenBy(marker);
    if (hidden === undefined) return [];
    const coversAll = within(hidden, directory) !== undefined;
    const path = coversAll ? "" : within(directory, hidden);
    if (path === undefined) return [];
    const onlyEmpties = hidden === directory && marker.endsWith(OPAQUE);
    if (coversAll && (onlyEmpties || !this.#hasDirectory)) this.#subtree.forget({ isKept: onlyEmpties });
    return [{ kind: "remove", path, spare: this.#written }];
  }
}

function isMarker(path: string): boolean {
  return path.startsWith(WHITEOUT) || path.includes(`/${WHITEOUT}`);
}

/** The path whose lower content a marker hides. Undefined for other names with the prefix, such as AUFS's own files. */
function hiddenBy(marker: string): string | undefined {
  const { dir, base } = posix.parse(marker);
  if (base === OPAQUE) return dir;
  const name = base.slice(WHITEOUT.length);
  return base.startsWith(WHITEOUT) && !/^\.{0,2}$/.test(name) ? posix.join(dir, name) : undefined;
}
