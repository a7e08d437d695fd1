// Turns store format 1, a folder of whole files for each revision, into format 2. A folder goes only once its revision
// is stored, so the work can be cut off anywhere.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Logger } from "pino";
import * as z from "zod";
import { Failure, ignoringFullDisk } from "../../api/failure.ts";
import { linesOf } from "../../runtime/lines.ts";
import type { CatalogStore } from "../catalog-store.ts";
import { discard, ignoringDamage } from "../disk/files.ts";
import type { Layout } from "../disk/layout.ts";
import { parseAs } from "../format/json.ts";
import type { Delivered } from "../format/manifest.ts";
import { digestOf, parseName, type RevisionId } from "../format/revision-id.ts";
import { acceptOnly, BadArchive } from "../receive/bad-archive.ts";
import { addLines, type Repack } from "./rebuild.ts";

const [PLAIN, GZIPPED, FINDINGS] = ["records.jsonl", "records.jsonl.gz", "findings.jsonl"];
const DERIVED = ["index.jsonl", "packages.jsonl", "graphs.jsonl"];

const manifest = z.object({ files: z.record(z.string(), z.object({ digest: z.string() })) });

interface Parts {
  layout: Layout;
  log: Logger;
  repack: Repack;
  catalogOf: (uid: string) => CatalogStore;
}

interface Folder {
  id: RevisionId;
  path: string;
}

export async function migrate(parts: Parts): Promise<void> {
  const folders = (await parts.layout.entriesOf("revisions")).flatMap(({ path }) => {
    const id = parseName(basename(path));
    return id ? [{ id, path }] : [];
  });
  for (const folder of folders) {
    const hadRoom = (): Promise<true | undefined> => migrateOne(folder, parts).then(() => true, ignoringFullDisk);
    if (await hadRoom()) continue;
    for (const each of folders) await dropSpareFiles(each);
    if (await hadRoom()) continue;
    const message = "the volume has no room to migrate its revisions from store format 1, and none is lost; enlarge it";
    throw new Failure("StorageFull", message, { retry: "onChange" });
  }
}

async function migrateOne(folder: Folder, { layout, log, repack, catalogOf }: Parts): Promise<void> {
  const { id, path } = folder;
  const catalog = catalogOf(id.catalogUid);
  if (await catalog.open(id)) return discard(path);
  const source = await firstSound(folder, [PLAIN, GZIPPED]);
  if (!source) {
    log.error(id, "setting aside a revision of store format 1 whose records are damaged");
    return layout.setAside(path);
  }
  const amend = async (made: Delivered): Promise<Delivered> => {
    // Findings name the source's files, which the records alone cannot tell.
    const own = (await hasFindings(path)) && (await addLines(catalog.chunks, linesOf(contentOf(path, FINDINGS))));
    return { ...made, files: { ...made.files, findings: own || made.files.findings, notes: [] } };
  };
  const delivery = { maxBytes: Number.POSITIVE_INFINITY, amend, accept: acceptOnly(id) };
  await repack(contentOf(path, source), "all", async (archive) => {
    if (!(await catalog.receive(archive, delivery))) throw new BadArchive("malformed", "it has no manifest");
  });
  await discard(path);
  log.info(id, "migrated a revision from store format 1");
}

/** Format 1 has the records twice. The plain ones take several times the room that format 2 needs. */
async function dropSpareFiles(folder: Folder): Promise<void> {
  const spare = (await firstSound(folder, [GZIPPED])) ? [PLAIN, ...DERIVED] : DERIVED;
  for (const name of spare) await discard(join(folder.path, name));
}

async function firstSound({ id, path }: Folder, names: string[]): Promise<string | undefined> {
  for (const name of names) if ((await digestOfFile(path, name)) === id.digest) return name;
  return undefined;
}

async function hasFindings(path: string): Promise<boolean> {
  const text = await readFile(join(path, "manifest.json"), "utf8").catch(ignoringDamage);
  const promised = parseAs(manifest, text ?? "")?.files[FINDINGS]?.digest;
  return promised !== undefined && promised === (await digestOfFile(path, FINDINGS));
}

async function digestOfFile(path: string, name: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const part of contentOf(path, name)) hash.update(part);
    return digestOf(hash);
  } catch (error) {
    return ignoringDamage(error);
  }
}

function contentOf(path: string, name: string): AsyncIterable<Buffer> {
  const file = createReadStream(join(path, name));
  // An error reaches the reader through the stream that it destroys.
  return name === GZIPPED ? pipeline(file, createGunzip(), () => {}) : file;
}
