import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mkdir, readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { LRUCache } from "lru-cache";
import { discard, ignoringDamage } from "../disk/files.ts";
import { BadArchive } from "../receive/bad-archive.ts";
import { entriesOf } from "../receive/untar.ts";
import { ENTRY_NAME, MAX_ENTRY_BYTES, pullOf } from "./entries.ts";

const MAX_CACHE_BYTES = 64 * 2 ** 20;
const BLOCK_BYTES = 4096;

/**
 * What Jobs have learnt of bundles. The least used gives way, and nothing is synced, since all can be pulled again.
 * Catalogs share nothing, because their credentials differ.
 */
export class BundleCache {
  readonly #directory: string;
  /** By file name, which is the Catalog's UID and the entry's name. */
  readonly #sizes: LRUCache<string, number>;
  readonly #listeners: ((catalogUid: string) => void)[] = [];

  constructor(directory: string, maxSize = MAX_CACHE_BYTES) {
    this.#directory = directory;
    this.#sizes = new LRUCache({
      maxSize,
      sizeCalculation: (bytes) => BLOCK_BYTES * (Math.floor(bytes / BLOCK_BYTES) + 1),
      noDisposeOnSet: true,
      dispose: (_, file) => rmSync(join(directory, file), { force: true }),
    });
  }

  async load(): Promise<void> {
    const found: [file: string, bytes: number, time: number][] = [];
    for (const file of (await readdir(this.#directory).catch(ignoringDamage)) ?? []) {
      const path = join(this.#directory, file);
      const stats = ENTRY_NAME.test(file.split(".")[1] ?? "") ? await stat(path).catch(ignoringDamage) : undefined;
      if (stats?.isFile()) found.push([file, stats.size, stats.mtimeMs]);
      else await discard(path);
    }
    for (const [file, bytes] of found.sort((a, b) => a[2] - b[2])) this.#sizes.set(file, bytes);
  }

  names(catalogUid: string): string[] {
    return [...this.#sizes.keys()].flatMap((file) => (file.startsWith(`${catalogUid}.`) && file.split(".")[1]) || []);
  }

  has(catalogUid: string, name: string): boolean {
    return this.#sizes.get(`${catalogUid}.${name}`) !== undefined;
  }

  async read(catalogUid: string, name: string): Promise<Buffer | undefined> {
    if (!this.has(catalogUid, name)) return undefined;
    const data = await readFile(join(this.#directory, `${catalogUid}.${name}`)).catch(ignoringDamage);
    if (!data) this.remove(catalogUid, name);
    return data;
  }

  remove(catalogUid: string, name: string): void {
    this.#sizes.delete(`${catalogUid}.${name}`);
  }

  keepOnly(exists: (catalogUid: string) => boolean): void {
    const gone = [...this.#sizes.keys()].filter((file) => !exists(file.split(".")[0] ?? ""));
    for (const file of gone) this.#sizes.delete(file);
  }

  /** Takes a tar of entries. Rejects with BadArchive when that is at fault. */
  async receive(catalogUid: string, archive: Readable): Promise<void> {
    let hasNews = false;
    for await (const [name, data] of entriesOf(archive, MAX_CACHE_BYTES, () => MAX_ENTRY_BYTES)) {
      if (!ENTRY_NAME.test(name)) throw new BadArchive("malformed", "an entry is nothing that a bundle cache holds");
      if (name.startsWith("pull-") && !(await this.#isNews(catalogUid, name, data))) continue;
      await this.#write(`${catalogUid}.${name}`, data);
      hasNews = true;
    }
    if (hasNews) for (const listener of this.#listeners) listener(catalogUid);
  }

  onChange(listener: (catalogUid: string) => void): void {
    this.#listeners.push(listener);
  }

  async #isNews(catalogUid: string, name: string, data: Buffer): Promise<boolean> {
    const held = await this.read(catalogUid, name);
    return (pullOf(data)?.at ?? 0) > ((held && pullOf(held)?.at) ?? 0);
  }

  async #write(file: string, data: Buffer): Promise<void> {
    const partial = join(this.#directory, randomUUID());
    try {
      await mkdir(this.#directory, { recursive: true });
      await writeFile(partial, data);
      await rename(partial, join(this.#directory, file));
    } catch (error) {
      await discard(partial);
      throw error;
    }
    this.#sizes.set(file, data.length);
  }
}
