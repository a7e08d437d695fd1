import { closeSync, constants, fstatSync, openSync, readdirSync, readlinkSync, readSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { codeOf, Failure, messageOf } from "../../../api/failure.ts";
import { byName } from "../../../fbc/order.ts";
import { OR_IGNORE, Refused } from "../../../fbc/read/refusal.ts";
import { type Entry, isLitter } from "../../../fbc/pipeline/entry.ts";

const CHUNK_BYTES = 2 ** 18;
const ENTRIES_BETWEEN_PAUSES = 100;

/**
 * The files and links below `root`, in walk order. Sockets, pipes and devices are left out.
 * It reads synchronously, with pauses: through the thread pool, a small file takes several times as long.
 */
export async function* directoryEntries(root: string, signal: AbortSignal): AsyncIterable<Entry> {
  let count = 0;
  for (const { path, isLink } of walk(root, "")) {
    if (count++ % ENTRIES_BETWEEN_PAUSES === 0) await setImmediate();
    signal.throwIfAborted();
    if (isLink) yield { kind: "symlink", path, target: reading(join(root, path), () => targetOf(root, path)) };
    else yield { kind: "file", path, content: contentOf(join(root, path), signal) };
  }
}

function* walk(root: string, prefix: string): Generator<{ path: string; isLink: boolean }> {
  const directory = join(root, prefix);
  for (const child of reading(directory, () => readdirSync(directory, { withFileTypes: true })).sort(byName)) {
    const path = prefix + child.name;
    if (isLitter(child.name)) continue;
    if (child.isDirectory()) yield* walk(root, `${path}/`);
    else if (child.isFile() || child.isSymbolicLink()) yield { path, isLink: child.isSymbolicLink() };
  }
}

function targetOf(root: string, path: string): string {
  const target = readlinkSync(join(root, path));
  if (!isAbsolute(target)) return target;
  const base = [resolve(root), realpathSync(root)].find((each) => relative(each, target).split(sep)[0] !== "..");
  return base === undefined ? target : relative(dirname(join(base, path)), target).replaceAll(sep, "/") || ".";
}

async function* contentOf(file: string, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const descriptor = open(file);
  try {
    for (let left = fstatSync(descriptor).size; left > 0; ) {
      const chunk = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const count = reading(file, () => readSync(descriptor, chunk));
      if (count === 0) return;
      yield chunk.subarray(0, count);
      left -= count;
      if (left > 0) await setImmediate();
      signal.throwIfAborted();
    }
  } finally {
    closeSync(descriptor);
  }
}

function open(file: string): number {
  try {
    // Without the flag, a pipe that has taken the file's place would block for ever.
    return openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (cause) {
    if (codeOf(cause) !== "EACCES") throw cannotRead(file, cause);
    throw new Refused(undefined, `permission denied; make it readable, ${OR_IGNORE}`);
  }
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw cannotRead(path, cause);
  }
}

function cannotRead(path: string, cause: unknown): Failure {
  const options = { retry: "withBackoff", cause } as const;
  if (codeOf(cause) === "ENOENT") return new Failure("NotFound", `${path} does not exist; check the path`, options);
  const why = codeOf(cause) === "EACCES" ? "permission denied; make it readable" : messageOf(cause);
  return new Failure("SourceUnavailable", `cannot read ${path}: ${why}`, options);
}
