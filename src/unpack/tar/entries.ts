import { posix } from "node:path";
import { invalidSource } from "../../api/failure.ts";
import type { Entry } from "../../fbc/pipeline/entry.ts";
import { type DecompressOptions, decompress } from "./decompress.ts";
import { tarMembers } from "./members.ts";
import { Subtree } from "./subtree.ts";

export interface TarOptions extends DecompressOptions {
  /** The catalog's directory in the archive. Empty for the whole archive. */
  directory: string;
}

/** The entries of one directory of a tar archive, which may be compressed. It reads `bytes` to their end. */
export async function* tarEntries(bytes: AsyncIterable<Uint8Array>, options: TarOptions): AsyncGenerator<Entry> {
  const { subject, directory } = options;
  const subtree = new Subtree(directory, { isFileSystem: false });
  for await (const member of tarMembers(decompress(bytes, options), subject)) {
    const { name } = member.header;
    if (posix.normalize(name).split("/")[0] === "..") {
      throw invalidSource(
        `${subject} holds ${JSON.stringify(name)}, which lies outside it; pack it again without that path`,
      );
    }
    yield* subtree.add(member);
  }
  const problem = subtree.problem();
  if (problem) throw invalidSource(`${subject} ${problem}; set directory or --directory to where the catalog is`);
}
