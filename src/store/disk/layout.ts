import { randomBytes, randomUUID } from "node:crypto";
import { mkdir, open, readdir, readFile, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Failure, ignoringFullDisk } from "../../api/failure.ts";
import { MAX_CHUNK_BYTES } from "../format/chunk.ts";
import { discard, ignoringDamage, stampOf, writeDurably } from "./files.ts";
import { nameOf, parseName, type RevisionId } from "../format/revision-id.ts";

const FORMAT = 2;
const FOLDERS = ["packs", "manifests", "scratch"];
/** Room to move one chunk, with which pruning can begin on a full volume. */
const RESERVE_BYTES = MAX_CHUNK_BYTES + 16 * 1024;

type Fill = Parameters<typeof writeDurably>[2];

/**
 * The store's folders: `packs/` has the chunks, `manifests/` the revisions, and `damaged/` what was set aside.
 * A file enters by a rename from `scratch/`, so a crash leaves litter only there. Anything else, such as `lost+found`,
 * is left alone.
 */
export class Layout {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** Clears litter. It needs no room, so it works on a full disk. */
  async recover(): Promise<void> {
    await this.#readFormat();
    await this.#prepare().catch(ignoringFullDisk);
    for (const name of await this.#list("scratch")) await discard(join(this.#directory, "scratch", name));
  }

  async revisions(): Promise<RevisionId[]> {
    const names = await this.#list("manifests");
    return [...new Set(names.map((name) => name.replace(/\.copy$/, "")))].flatMap((name) => parseName(name) ?? []);
  }

  /** Each name begins with its Catalog's UID. Format 1 had a folder in `revisions/` for each revision. */
  async entriesOf(folder: "packs" | "damaged" | "revisions"): Promise<{ catalogUid: string; path: string }[]> {
    const names = await this.#list(folder);
    return names.map((name) => ({ catalogUid: name.split(".")[0] ?? "", path: join(this.#directory, folder, name) }));
  }

  newPack(catalogUid: string): string {
    return join(this.#directory, "packs", `${catalogUid}.${randomUUID()}`);
  }

  /** A manifest is kept twice, since without it the records could not be found. */
  manifestsOf(id: RevisionId): string[] {
    return ["", ".copy"].map((suffix) => this.#pathOf("manifests", id) + suffix);
  }

  /** Makes a file appear whole or not at all. */
  async write(path: string, fill: Fill): Promise<void> {
    // The volume may have been emptied under the running process.
    await this.#prepare();
    await this.#replace(path, fill);
  }

  /** Keeps what is damaged for someone to look at, until its Catalog is gone. */
  async setAside(path: string): Promise<void> {
    const folder = join(this.#directory, "damaged");
    await mkdir(folder, { recursive: true });
    await discard(join(folder, basename(path)));
    await rename(path, join(folder, basename(path))).catch(ignoringDamage);
  }

  async discardDamaged(exists: (catalogUid: string) => boolean): Promise<void> {
    for (const { catalogUid, path } of await this.entriesOf("damaged")) if (!exists(catalogUid)) await discard(path);
  }

  async keepReserve(): Promise<void> {
    const path = join(this.#directory, "reserve");
    if (stampOf(path)) return;
    // Zeros would take no room on a file system that compresses.
    await this.write(path, (file) => file.writeFile(randomBytes(RESERVE_BYTES))).catch(ignoringFullDisk);
  }

  /** Gives whether there was one. */
  async releaseReserve(): Promise<boolean> {
    const path = join(this.#directory, "reserve");
    if (!stampOf(path)) return false;
    await discard(path);
    return true;
  }

  async #replace(path: string, fill: Fill): Promise<void> {
    const partial = join(this.#directory, "scratch", randomUUID());
    try {
      await writeDurably(partial, "wx", fill);
      await rename(partial, path);
    } catch (error) {
      await discard(partial);
      throw error;
    }
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
  }

  async #prepare(): Promise<void> {
    const [format] = await Promise.all([
      this.#readFormat(),
      ...FOLDERS.map((folder) => mkdir(join(this.#directory, folder), { recursive: true })),
    ]);
    if (format !== FORMAT)
      await this.#replace(join(this.#directory, "format"), (file) => file.writeFile(`${FORMAT}\n`));
  }

  /** NaN or 0 when absent or damaged. Writing it anew is safe, because each revision is verified before use. */
  async #readFormat(): Promise<number> {
    const format = Number(await readFile(join(this.#directory, "format"), "utf8").catch(ignoringDamage));
    if (!(format > FORMAT)) return format;
    const message = `the store in ${this.#directory} has format ${format}, and this version reads none above ${FORMAT}; run the newer version that wrote it, or empty the directory`;
    throw new Failure("InvalidConfiguration", message, { retry: "onChange" });
  }

  async #list(folder: string): Promise<string[]> {
    return (await readdir(join(this.#directory, folder)).catch(ignoringDamage)) ?? [];
  }

  #pathOf(folder: string, id: RevisionId): string {
    const name = nameOf(id);
    if (!parseName(name)) throw new Error(`"${name}" is not the name of a revision`);
    return join(this.#directory, folder, name);
  }
}
