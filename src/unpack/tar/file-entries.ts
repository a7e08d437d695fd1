import { createReadStream } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { invalidSource } from "../../api/failure.ts";
import { limitExceeded } from "../../fbc/pipeline/unreadable.ts";
import { decompress } from "./decompress.ts";
import { memberEntries } from "./entries.ts";
import { type Member, tarMembers } from "./members.ts";
import { cleanPath } from "./subtree.ts";
import { isSavedImage, type SavedFiles, savedImageEntries } from "../sources/image/saved.ts";
import type { Context } from "../unpacker.ts";
import { Source } from "./source.ts";
import { type Entry, isLitter } from "../../fbc/pipeline/entry.ts";

export const READ_BYTES = 2 ** 20;

const TAR_BLOCK_BYTES = 512;
const TAR_MAGIC_OFFSET = 257;
/** The names in an OCI layout, in Docker's archive and in skopeo's `dir:`. */
const IMAGE_FILE = /(^|\/)(oci-layout|index\.json|manifest\.json|repositories|version|signature-\d+)$|[0-9a-f]{64}/;

export interface FileOptions {
  /** What the bytes are, for messages. */
  subject: string;
  /** What findings call the file, when it is not an archive. */
  name: string;
  directory: string | undefined;
  /** Which of several saved images to read. */
  image?: string;
}

/** The entries of a tar archive or a saved image, or one for any other file. Only content decides, compressed or not. */
export async function* fileEntries(
  bytes: AsyncIterable<Uint8Array>,
  options: FileOptions,
  context: Context,
): AsyncGenerator<Entry> {
  const { subject, name, directory = "" } = options;
  const { limits } = context.install;
  const inflated = new Source(decompress(bytes, { subject, limits }));
  try {
    const head = await inflated.peek(TAR_BLOCK_BYTES);
    const content = inflated.chunks();
    if (isTar(head)) return yield* archiveEntries(tarMembers(content, subject), options, context);
    if (/[^./]/.test(directory)) {
      const message = `${subject} is one file, not a tar archive, so it has no directory "${directory}"; leave directory out`;
      throw invalidSource(message);
    }
    yield { kind: "file", path: name, content };
  } finally {
    inflated.close();
  }
}

/** The files of a saved image come in any order, so an archive that begins like one is kept on disk until its end. */
async function* archiveEntries(
  members: AsyncGenerator<Member>,
  options: FileOptions,
  context: Context,
): AsyncGenerator<Entry> {
  const { subject, directory = "" } = options;
  const folder = await mkdtemp(join(context.scratch, "archive-"));
  const held: { header: Member["header"]; file: string }[] = [];
  const paths = new Map<string, string>();
  let pending: Member | undefined;
  try {
    for (let next = await members.next(); !next.done; next = await members.next()) {
      const { header, content } = next.value;
      const path = cleanPath(header.name);
      if (header.type !== "directory" && !isLitter(path) && !IMAGE_FILE.test(path)) {
        pending = next.value;
        break;
      }
      if (held.length === context.install.limits.files) throw limitExceeded("files", context.install.limits);
      const file = join(folder, String(held.length));
      held.push({ header, file });
      if (header.type === "file") await writeFile(file, content);
      if (header.type === "file" || header.linkname) paths.set(path, header.linkname ? linkTarget(path, header) : file);
    }
    const files = archivedFiles(paths, folder);
    if (!pending && isSavedImage(files)) return yield* savedImageEntries(files, options, context);
    async function* all(): AsyncGenerator<Member> {
      for (const { header, file } of held) yield { header, content: contentOf(file) };
      if (pending) yield pending;
      yield* members;
    }
    yield* memberEntries(all(), { subject, directory });
  } finally {
    await members.return(undefined);
    await rm(folder, { recursive: true, force: true });
  }
}

async function* contentOf(file: string): AsyncGenerator<Uint8Array> {
  yield* createReadStream(file, { highWaterMark: READ_BYTES });
}

function linkTarget(path: string, { type, linkname }: Member["header"]): string {
  return cleanPath(type === "symlink" ? posix.join(posix.dirname(path), linkname ?? "") : (linkname ?? ""));
}

/** `paths` gives for each member its file in `folder`, or the member that it links to. All may be in one top folder. */
function archivedFiles(paths: Map<string, string>, folder: string): SavedFiles {
  const root =
    [...paths.keys()].find((path) => /(^|\/)(index|manifest)\.json$/.test(path))?.replace(/[^/]*$/, "") ?? "";
  return (name) => {
    const found = paths.get(root + cleanPath(name));
    return [found, paths.get(found ?? "")].find((path) => path?.startsWith(folder));
  };
}

function isTar(head: Buffer): boolean {
  const magic = head.toString("latin1", TAR_MAGIC_OFFSET, TAR_MAGIC_OFFSET + 8);
  const isEmptyArchive = head.equals(Buffer.alloc(TAR_BLOCK_BYTES));
  return magic.startsWith("ustar\0") || magic === "ustar  \0" || isEmptyArchive;
}
