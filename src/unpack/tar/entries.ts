import { posix } from "node:path";
import { invalidSource } from "../../api/failure.ts";
import { type Entry, isLitter } from "../../fbc/pipeline/entry.ts";
import type { Member } from "./members.ts";
import { Subtree } from "./subtree.ts";

/**
 * The entries of one directory of a tar archive, or of all of it for an empty one. Where the whole archive is in one
 * folder, as in those that GitHub makes, the directory is looked for there too.
 */
export async function* memberEntries(
  members: AsyncIterable<Member>,
  { subject, directory }: { subject: string; directory: string },
): AsyncGenerator<Entry> {
  const named = new Subtree(directory, { isFileSystem: false });
  let top: string | undefined;
  let subtree = named;
  for await (const member of members) {
    const { name } = member.header;
    const [first = ""] = posix.normalize(name).split("/").filter(Boolean);
    if (first === "..") {
      throw invalidSource(
        `${subject} holds ${JSON.stringify(name)}, which lies outside it; pack it again without that path`,
      );
    }
    if (first === "." || isLitter(first)) continue;
    if (top === undefined && named.directory !== "" && first !== named.directory.split("/")[0]) {
      subtree = new Subtree(posix.join(first, named.directory), { isFileSystem: false });
    }
    top ??= first;
    if (first !== top && subtree !== named) {
      subtree = named;
      yield { kind: "remove", path: "" };
    }
    yield* subtree.add(member);
  }
  const problem = subtree.problem() && named.problem();
  if (problem) throw invalidSource(`${subject} ${problem}; set directory or --directory to where the catalog is`);
}
