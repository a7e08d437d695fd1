// Revisions as a Job uploads them, sound or spoilt.
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { constants, deflateRawSync } from "node:zlib";
import { pack } from "tar-stream";
import { chunkId } from "../../src/store/format/chunk.ts";
import { deflateBlocks, inflateBlocksSync } from "../../src/store/format/deflate.ts";
import { canonicalLines, digestOf, packageRecords } from "./catalogs.ts";
import { unpackRecords } from "./pipeline.ts";
import { untar } from "./untar.ts";

export async function makeRevision(records, key = randomBytes(16).toString("hex")) {
  const { archive: tar, manifest, summary } = await unpackRecords(records);
  const text = canonicalLines(records);
  return { tar, key, text, records, digest: digestOf(text), summary, manifest };
}

/** Hardly compressible, and by default more than the sockets' buffers take. */
export function bulkyRecords(bytes = 24 * 2 ** 20) {
  const blobs = Array.from({ length: 48 }, (_, i) => ({
    schema: "example.blob",
    package: "bulky",
    name: `blob-${i}`,
    data: randomBytes(bytes / 64).toString("base64"),
  }));
  return [...packageRecords("bulky"), ...blobs];
}

/** `edit` changes a Map of the archive's files, and the manifest as an object. */
export async function editArchive(tar, edit) {
  const files = await untar(tar);
  const original = files.get("manifest.json");
  const manifest = JSON.parse(original);
  edit(files, manifest);
  if (files.get("manifest.json") === original) files.set("manifest.json", JSON.stringify(manifest));
  const packed = pack();
  for (const [name, content] of files) packed.entry({ name }, content);
  packed.finalize();
  return buffer(packed);
}

/** The same revision as another zlib would pack it, with a chunk for each record. */
export async function withOtherZlib(revision) {
  const blocks = revision.text
    .split(/(?<=\n)/)
    .map((record) => [record, deflateRawSync(record, { level: 9, finishFlush: constants.Z_SYNC_FLUSH })]);
  const edited = await withFile(revision, "index", (text) =>
    text.replace(
      /\d+(?=,\d+\]\n)/g,
      (
        (next = 0) =>
        () =>
          blocks[next++][1].length
      )(),
    ),
  );
  return withChunks(edited, "records", blocks);
}

/** The same revision with the text of one file changed. */
export async function withFile(revision, name, change) {
  const chunks = await untar(revision.tar);
  const before = revision.manifest.files[name].map(([id, bytes]) => inflateBlocksSync(chunks.get(id), bytes));
  const text = change(Buffer.concat(before).toString());
  return withChunks(revision, name, [[text, deflateBlocks(Buffer.from(text))]]);
}

async function withChunks(revision, name, blocks) {
  const refs = blocks.map(([text, data]) => [chunkId(data), Buffer.byteLength(text)]);
  const manifest = { ...revision.manifest, files: { ...revision.manifest.files, [name]: refs } };
  const tar = await editArchive(revision.tar, (files) => {
    files.delete("manifest.json");
    for (const [id] of revision.manifest.files[name]) files.delete(id);
    for (const [, data] of blocks) files.set(chunkId(data), data);
    files.set("manifest.json", JSON.stringify(manifest));
  });
  return { ...revision, tar, manifest };
}

export const packsIn = (directory) => readdirSync(join(directory, "packs")).map((it) => join(directory, "packs", it));

/** Flips a bit in a stored chunk of a revision's `file`, by default the last. */
export async function damage(directory, { tar, manifest }, file = "records", index = -1) {
  const chunk = (await untar(tar)).get(manifest.files[file].at(index)[0]);
  const path = packsIn(directory).find((each) => readFileSync(each).includes(chunk));
  const content = readFileSync(path);
  content[content.indexOf(chunk) + (chunk.length >> 1)] ^= 1;
  writeFileSync(path, content);
}

export const litterIn = (directory) => readdirSync(join(directory, "scratch"), { recursive: true });

/** Linux only. */
export function openFilesIn(directory) {
  return readdirSync("/proc/self/fd")
    .flatMap((fd) => {
      try {
        return readlinkSync(`/proc/self/fd/${fd}`);
      } catch {
        return [];
      }
    })
    .filter((path) => path.startsWith(directory));
}
