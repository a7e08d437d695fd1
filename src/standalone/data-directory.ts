import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, ignoringFullDisk } from "../api/failure.ts";

export interface DataDirectory {
  store: string;
  catalogs: string;
  /** The file that remembers the extensions' bundles. */
  installed: string;
  scratch: string;
  /** Mixed into the hashes of Secrets, so that nobody who reads a status can test guesses against them. */
  salt: string;
  close(): Promise<void>;
}

/** Claims the data folder for this process. Without a path it is a temporary one, which `close` removes. */
export async function openDataDirectory(path: string | undefined): Promise<DataDirectory> {
  const root = path === undefined ? await mkdtemp(join(tmpdir(), "catalog-unpacker-")) : resolve(path);
  // Everything lies under one name of ours, so that clearing litter can touch nothing of the user's.
  const home = join(root, "catalog-unpacker");
  const [lock, scratch] = [join(home, "pid"), join(home, "scratch")];
  await mkdir(home, { recursive: true });
  const holder = Number(await readFile(lock, "utf8").catch(() => ""));
  if (holder > 0 && holder !== process.pid && isRunning(holder)) {
    throw new Error(
      `process ${holder} is using ${root}; stop it, choose another --data-dir, or remove ${lock} if it is no server`,
    );
  }
  // What is stored must be served from a full disk too.
  await writeFile(lock, String(process.pid)).catch(ignoringFullDisk);
  await emptyDirectory(scratch).catch(ignoringFullDisk);
  return {
    store: join(home, "store"),
    catalogs: join(home, "catalogs"),
    installed: join(home, "installed.json"),
    scratch,
    salt: await saltOf(join(home, "salt")),
    async close() {
      for (const litter of path === undefined ? [root] : [scratch, lock])
        await rm(litter, { recursive: true, force: true });
    },
  };
}

export async function emptyDirectory(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 5 });
  await mkdir(path, { recursive: true, mode: 0o700 });
}

async function saltOf(file: string): Promise<string> {
  const kept = await readFile(file, "utf8").catch(() => "");
  const salt = kept || randomUUID();
  if (!kept) await writeFile(file, salt, { mode: 0o600 }).catch(ignoringFullDisk);
  return salt;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
