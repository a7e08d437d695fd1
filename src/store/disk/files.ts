import { closeSync, openSync, read, readSync, statSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf } from "../../api/failure.ts";

/** Other errors, such as running out of file descriptors, say nothing about the bytes and must not cost a copy. */
const DAMAGE_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR", "EIO", "EBADMSG", "EUCLEAN"]);

const OPEN_MS = 100;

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

/** What a write to a file changes. */
export interface Stamp {
  ino: number;
  size: number;
  mtimeMs: number;
  ctimeMs: number;
}

/** Undefined when the file is gone. */
export function stampOf(path: string): Stamp | undefined {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return { ino, size, mtimeMs, ctimeMs };
  } catch (error) {
    return ignoringDamage(error);
  }
}

export function isSameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a?.ino === b?.ino && a?.size === b?.size && a?.mtimeMs === b?.mtimeMs && a?.ctimeMs === b?.ctimeMs;
}

/** Fills `into`. The file is opened before this returns, and may be removed from then on. */
export async function readAt(path: string, into: Buffer, position: number): Promise<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    return filled(path, into, (await readAsync(descriptor, into, 0, into.length, position)).bytesRead);
  } finally {
    closeSync(descriptor);
  }
}

/** For a few bytes, which the page cache gives sooner than the thread pool would. The file stays open for a moment. */
export class QuickFile {
  readonly #path: string;
  #open: { descriptor: number; timer: NodeJS.Timeout } | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  read(into: Buffer, position: number): Buffer {
    this.#open ??= { descriptor: openSync(this.#path, "r"), timer: setTimeout(() => this.close(), OPEN_MS).unref() };
    return filled(this.#path, into, readSync(this.#open.descriptor, into, 0, into.length, position));
  }

  close(): void {
    if (!this.#open) return;
    clearTimeout(this.#open.timer);
    closeSync(this.#open.descriptor);
    this.#open = undefined;
  }
}

function filled(path: string, into: Buffer, bytesRead: number): Buffer {
  if (bytesRead < into.length) throw new Damage(`${path} is cut short`);
  return into;
}

/** Returns once what `fill` has written is on the disk. */
export async function writeDurably(
  path: string,
  flags: "wx" | "r+",
  fill: (file: FileHandle) => Promise<void>,
): Promise<void> {
  const file = await open(path, flags);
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

export function discard(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
