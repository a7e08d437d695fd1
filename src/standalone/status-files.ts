import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import type { Catalog } from "../api/catalog.ts";
import { ignoringFullDisk } from "../api/failure.ts";

const FORMAT = 1;
const FILE_NAME = /^([\w-]+)\.(json|copy|damaged)$/;

/**
 * A folder with two files for each Catalog, UID.json and UID.copy, so that damage to one loses nothing.
 * All is synchronous, so that nothing comes between a write's check of the version and the write.
 */
export class StatusFiles {
  readonly #directory: string;
  readonly #log: Logger;

  constructor(directory: string, log: Logger) {
    this.#directory = directory;
    this.#log = log;
    mkdirSync(directory, { recursive: true });
  }

  loadAll(): Catalog[] {
    const uids = new Set<string>();
    for (const name of readdirSync(this.#directory)) {
      const [, uid, kind] = FILE_NAME.exec(name) ?? [];
      if (name.endsWith(".partial")) rmSync(join(this.#directory, name));
      else if (uid && kind !== "damaged") uids.add(uid);
    }
    return [...uids].flatMap((uid) => this.#load(uid) ?? []);
  }

  /** False when the disk is full. */
  save(catalog: Catalog): boolean {
    const partial = this.#path(catalog.metadata.uid, "partial");
    try {
      for (const kind of ["json", "copy"]) {
        writeFileSync(partial, JSON.stringify({ format: FORMAT, catalog }), { flush: true });
        renameSync(partial, this.#path(catalog.metadata.uid, kind));
      }
      return true;
    } catch (error) {
      rmSync(partial, { force: true });
      return ignoringFullDisk(error) ?? false;
    }
  }

  remove(uid: string): void {
    for (const kind of ["copy", "json", "damaged"]) rmSync(this.#path(uid, kind), { force: true });
  }

  /** Whether all that is left of this Catalog is a file that was set aside. */
  isSetAside(uid: string): boolean {
    return existsSync(this.#path(uid, "damaged")) && !existsSync(this.#path(uid, "json"));
  }

  #load(uid: string): Catalog | undefined {
    const [file, copyFile, aside] = [this.#path(uid, "json"), this.#path(uid, "copy"), this.#path(uid, "damaged")];
    const [main, copy] = [read(file), read(copyFile)];
    if (!main && existsSync(file)) {
      renameSync(file, aside);
      const outcome = copy
        ? `Catalog ${copy.metadata.name} goes on from the copy`
        : `its Catalog starts anew, and its revisions stay in the store until you remove ${aside}`;
      this.#log.warn(`${file} is damaged, and was set aside as ${aside}; ${outcome}`);
    }
    const catalog = main ?? copy;
    if (catalog && !(main && copy)) this.save(catalog);
    return catalog;
  }

  #path(uid: string, kind: string): string {
    return join(this.#directory, `${uid}.${kind}`);
  }
}

function read(file: string): Catalog | undefined {
  const { format, catalog } = parse(existsSync(file) ? readFileSync(file, "utf8") : "") ?? {};
  if (format && format > FORMAT)
    throw new Error(`${file} is from a newer release; upgrade, or choose another --data-dir`);
  return catalog?.metadata?.name && catalog.spec && catalog.status ? catalog : undefined;
}

function parse(text: string): { format?: number; catalog?: Catalog } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
