import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure, ignoringFullDisk } from "../../api/failure.ts";
import { ignoringDamage, writeDurably } from "./files.ts";
import { nameOf, parseName, type RevisionId } from "../format/revision-id.ts";

const FORMAT = 2;
const FOLDERS = ["packs", "manifests", "scratch"];

/**
 * The store's folders: `packs/` has the chunks, `manifests/` the revisions, and `revisions/` those of format 1.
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
    const names = [...(await this.#list("manifests")), ...(await this.#list("revisions"))];
    return [...new Set(names.map((name) => name.replace(/\.copy$/, "")))].flatMap((name) => parseName(name) ?? []);
  }

  async packs(): Promise<{ catalogUid: string; path: string }[]> {
    const names = await this.#list("packs");
    return names.map((name) => ({ catalogUid: name.split(".")[0] ?? "", path: join(this.#directory, "packs", name) }));
  }

  newPack(catalogUid: string): string {
    return join(this.#directory, "packs", `${catalogUid}.${randomUUID()}`);
  }

  /** A manifest is kept twice, since without it the records could not be found. */
  manifestsOf(id: RevisionId): string[] {
    return ["", ".copy"].map((suffix) => this.#pathOf("manifests", id) + suffix);
  }

  format1FolderOf(id: RevisionId): string {
    return this.#pathOf("revisions", id);
  }

  /** Makes a file appear whole or not at all. */
  async write(path: string, fill: Parameters<typeof writeDurably>[1]): Promise<void> {
    // The volume may have been emptied under the running process.
    await this.#prepare();
    await this.#replace(path, fill);
  }

  async withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = join(this.#directory, "scratch", randomUUID());
    await mkdir(folder, { recursive: true });
    return use(folder).finally(() => discard(folder));
  }

  async #replace(path: string, fill: Parameters<typeof writeDurably>[1]): Promise<void> {
    const partial = join(this.#directory, "scratch", randomUUID());
    try {
      await writeDurably(partial, fill);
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

export function discard(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
