import { invalidSource } from "../../api/failure.ts";
import type { Limits } from "../../fbc/limits.ts";
import { decompress } from "./decompress.ts";
import { tarEntries } from "./entries.ts";
import { Source } from "./source.ts";
import type { Entry } from "../../fbc/pipeline/entry.ts";

export const READ_BYTES = 2 ** 20;

const TAR_BLOCK_BYTES = 512;
const TAR_MAGIC_OFFSET = 257;

export interface FileOptions {
  /** What the bytes are, for messages. */
  subject: string;
  /** What findings call the file, when it is not an archive. */
  name: string;
  directory: string | undefined;
  limits: Limits;
}

/** The entries of a tar archive, or one entry for any other file. Either may be compressed; only content decides. */
export async function* fileEntries(bytes: AsyncIterable<Uint8Array>, options: FileOptions): AsyncGenerator<Entry> {
  const { subject, name, directory = "", limits } = options;
  const inflated = new Source(decompress(bytes, { subject, limits }));
  try {
    const head = await inflated.peek(TAR_BLOCK_BYTES);
    const content = inflated.chunks();
    if (isTar(head)) return yield* tarEntries(content, { subject, directory, limits });
    if (/[^./]/.test(directory)) {
      const message = `${subject} is one file, not a tar archive, so it has no directory "${directory}"; leave directory out`;
      throw invalidSource(message);
    }
    yield { kind: "file", path: name, content };
  } finally {
    inflated.close();
  }
}

function isTar(head: Buffer): boolean {
  const magic = head.toString("latin1", TAR_MAGIC_OFFSET, TAR_MAGIC_OFFSET + 8);
  const isEmptyArchive = head.equals(Buffer.alloc(TAR_BLOCK_BYTES));
  return magic.startsWith("ustar\0") || magic === "ustar  \0" || isEmptyArchive;
}
