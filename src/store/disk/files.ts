import { closeSync, fstatSync, openSync, read, readSync, type Stats, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf } from "../../api/failure.ts";

/** Other errors, such as running out of file descriptors, say nothing about the bytes and must not cost a copy. */
const DAMAGE_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR", "EIO", "EBADMSG", "EUCLEAN"]);

const readAsync = promisify(read);

export class Damage extends Error {}

/** Whether an error means that stored files are gone, or are not what they were. */
export function isDamage(error: unknown): boolean {
  return error instanceof Damage || DAMAGE_CODES.has(codeOf(error) ?? "") || Boolean(codeOf(error)?.startsWith("Z_"));
}

/** For a `catch`. */
export function ignoringDamage(error: unknown): undefined {
  if (!isDamage(error)) throw error;
}

/** A file as it was at one moment. Reads fail rather than give bytes that were written since. */
export class Snapshot {
  readonly path: string;
  readonly #stats: Stats;

  constructor(path: string) {
    this.path = path;
    this.#stats = statSync(path);
  }

  get size(): number {
    return this.#stats.size;
  }

  isUntouched(): boolean {
    return this.#isSame(statSync(this.path, { throwIfNoEntry: false }));
  }

  /** While it is open, it may be removed. */
  open(): { read: (into: Buffer, position: number) => Promise<Buffer>; close: () => void } {
    const descriptor = openSync(this.path, "r");
    return {
      read: async (into, position) => {
        const { bytesRead } = await readAsync(descriptor, into, 0, into.length, position);
        return this.#checked(descriptor, into, bytesRead);
      },
      close: () => closeSync(descriptor),
    };
  }

  /** The file is opened before this returns. */
  async read(into: Buffer, position: number): Promise<Buffer> {
    const file = this.open();
    return file.read(into, position).finally(file.close);
  }

  /** For a few bytes, which the page cache gives sooner than the thread pool would. */
  readSync(into: Buffer, position: number): Buffer {
    const descriptor = openSync(this.path, "r");
    try {
      return this.#checked(descriptor, into, readSync(descriptor, into, 0, into.length, position));
    } finally {
      closeSync(descriptor);
    }
  }

  #checked(descriptor: number, into: Buffer, bytesRead: number): Buffer {
    if (bytesRead === into.length && this.#isSame(fstatSync(descriptor))) return into;
    throw new Damage(`${this.path} changed while it was read`);
  }

  #isSame(now: Stats | undefined): boolean {
    const before = this.#stats;
    // Removing a file moves its ctime, and leaves its bytes as they were for those who have it open.
    const sameChange = now?.ctimeMs === before.ctimeMs || now?.nlink === 0;
    return sameChange && now?.ino === before.ino && now.size === before.size && now.mtimeMs === before.mtimeMs;
  }
}

/** Writes a new file, and returns once it is on the disk. */
export async function writeDurably(path: string, fill: (file: FileHandle) => Promise<void>): Promise<void> {
  const file = await open(path, "wx");
  try {
    await fill(file);
    // File times move in ticks. Setting this one back makes a write within the same tick show as a change.
    const earlier = new Date(Date.now() - 2000);
    await file.utimes(earlier, earlier);
    await file.sync();
  } finally {
    await file.close();
  }
}
