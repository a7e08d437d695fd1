import { createWriteStream, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { temporaryDirectory } from "../test/support/catalogs.ts";
import { REGISTRY } from "../test/support/cluster.ts";
import { CONFIGS_LABEL } from "../test/support/registry.ts";
import { execute, timed } from "./measure.js";

/** A folder's files as `[path, content]`, in the order in which a catalog is read. */
export function* filesOf(directory, prefix = "configs") {
  const entries = readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries) {
    const [source, path] = [join(directory, entry.name), `${prefix}/${entry.name}`];
    if (entry.isDirectory()) yield* filesOf(source, path);
    else yield [path, readFileSync(source)];
  }
}

/** A content is a Buffer, or `{size, chunks}`. */
async function writeTar(files, path) {
  const tar = pack();
  const written = pipeline(tar, createWriteStream(path));
  for (const [name, content] of files) {
    const { size, chunks } = Buffer.isBuffer(content) ? { size: content.length, chunks: [content] } : content;
    await pipeline(chunks, tar.entry({ name, size, mtime: new Date(0) }));
  }
  tar.finalize();
  await written;
}

/** Pushes an image with one gzip layer for each iterable of files, unless an earlier run did. */
export async function pushImage(name, sha256, ...layers) {
  const ref = `${REGISTRY}/benchmark/${name}:${sha256}`;
  if (await execute("crane", ["digest", "--insecure", ref]).catch(() => false)) return { ref, sha256 };
  const directory = temporaryDirectory();
  const tars = layers.map((_, index) => join(directory, `${index}.tar`));
  for (const [index, files] of layers.entries()) await writeTar(files, tars[index]);
  await execute("crane", ["append", "--insecure", `--new_layer=${tars.join()}`, `--new_tag=${ref}`]);
  await execute("crane", ["mutate", "--insecure", `--label=${CONFIGS_LABEL}=/configs`, ref]);
  rmSync(directory, { recursive: true });
  return { ref, sha256 };
}

/** The baseline of unpacking: the seconds to put an image's files on disk, unread. */
export async function timeExport({ ref }) {
  const directory = temporaryDirectory();
  const script = 'crane export --insecure "$0" - | tar -x -C "$1"';
  const seconds = await timed(() => execute("bash", ["-o", "pipefail", "-c", script, ref, directory]));
  rmSync(directory, { recursive: true });
  return seconds;
}
