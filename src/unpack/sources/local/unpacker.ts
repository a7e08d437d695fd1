import { folderFiles, isSavedImage, savedImageEntries } from "../image/saved.ts";
import { createHash, type Hash } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { codeOf, Failure } from "../../../api/failure.ts";
import type { ExactLocal, LocalSource } from "../../../api/sources/local.ts";
import { fileEntries, READ_BYTES } from "../../tar/file-entries.ts";
import { type Entry, isLitter } from "../../../fbc/pipeline/entry.ts";
import type { Context, Unpacker } from "../../unpacker.ts";
import { directoryEntries } from "./directory.ts";

export function localUnpacker(): Unpacker<LocalSource, ExactLocal> {
  return {
    runsIn: "controller",
    references: () => [],

    async resolve({ pollInterval: _interval, ...source }, _previous, { signal }) {
      return { ...source, fingerprint: await fingerprintOf(source, signal) };
    },

    identity: ({ path, directory, image, fingerprint }) => ({ path, directory, image, fingerprint }),
    describe: ({ path }) => path,

    async *entries(exact, context) {
      await confirmUnchanged(exact, context.signal);
      try {
        yield* readEntries(exact, context);
      } catch (error) {
        await confirmUnchanged(exact, context.signal);
        throw explain(error, exact.path);
      }
      await confirmUnchanged(exact, context.signal);
    },
  };
}

async function* readEntries(source: LocalSource, context: Context): AsyncGenerator<Entry> {
  const { path, directory, image } = source;
  const { root, stats } = await locate(source);
  const options = { subject: path, name: basename(path), directory, image };
  if (isSavedImage(folderFiles(path))) return yield* savedImageEntries(folderFiles(path), options, context);
  if (stats.isDirectory()) return yield* directoryEntries(root, context.signal);
  yield* fileEntries(createReadStream(path, { highWaterMark: READ_BYTES, signal: context.signal }), options, context);
}

/** The file, or the catalog's own directory. */
async function locate({ path, directory = "" }: LocalSource): Promise<{ root: string; stats: Stats }> {
  const statOf = (name: string): Promise<Stats> => stat(name).catch((error) => Promise.reject(explain(error, name)));
  const stats = await statOf(path);
  if (!stats.isDirectory() || isSavedImage(folderFiles(path))) return { root: path, stats };
  const root = join(path, directory);
  const rootStats = await statOf(root);
  if (rootStats.isDirectory()) return { root, stats: rootStats };
  throw new Failure("NotFound", `${root} is not a directory; check --directory`, { retry: "withBackoff" });
}

async function confirmUnchanged(exact: ExactLocal, signal: AbortSignal): Promise<void> {
  if ((await fingerprintOf(exact, signal)) === exact.fingerprint) return;
  const message = `${exact.path} changed while it was being read; try again once nothing writes there`;
  throw new Failure("SourceChanged", message, { retry: "withBackoff" });
}

async function fingerprintOf(source: LocalSource, signal: AbortSignal): Promise<string> {
  const { root, stats } = await locate(source);
  const hash = createHash("sha256");
  if (stats.isDirectory()) await addDirectory(hash, root, signal);
  else hash.update(stampOf(stats));
  return `sha256:${hash.digest("hex")}`;
}

/** What cannot be looked at is left to the reading, which says why. */
async function addDirectory(hash: Hash, directory: string, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const names = await readdir(directory).catch((): string[] => []);
  const paths = names
    .filter((name) => !isLitter(name))
    .toSorted()
    .map((name) => join(directory, name));
  const stats = await Promise.all(paths.map((path) => lstat(path).catch(() => undefined)));
  for (const [i, path] of paths.entries()) {
    if (stats[i]?.isDirectory()) await addDirectory(hash, path, signal);
    else hash.update(`${path}\0${stampOf(stats[i])}\0`);
  }
}

/** The change time catches a tool that sets the modification time back. A pipe's times move as it is read. */
function stampOf(stats: Stats | undefined): string {
  return stats?.isFile() || stats?.isSymbolicLink()
    ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
    : "";
}

function explain(cause: unknown, path: string): unknown {
  const options = { retry: "withBackoff", cause } as const;
  switch (codeOf(cause)) {
    case "ENOENT":
    case "ENOTDIR":
      return new Failure("NotFound", `${path} does not exist; check the path`, options);
    case "EACCES":
      return new Failure("Unauthorized", `this user may not read ${path}; check its permissions`, options);
    default:
      return cause;
  }
}
