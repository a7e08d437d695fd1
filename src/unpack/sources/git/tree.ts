import { text } from "node:stream/consumers";
import { type Failure, invalidSource } from "../../../api/failure.ts";
import type { Entry } from "../../../fbc/pipeline/entry.ts";
import { Refused } from "../../../fbc/read/refusal.ts";
import { gitOutput, gitText, type Workspace } from "./process.ts";

const SYMLINK = "120000";
const SUBMODULE = "160000";
const MAX_LINK_BYTES = 4096;

/** Its files are one that cannot be read, so that `.indexignore` may still leave it out. */
const MISSING_SUBMODULE: AsyncIterable<Uint8Array> = {
  [Symbol.asyncIterator]() {
    const fix = "commit its files in its place, or give its repository a Catalog of its own";
    throw new Refused(undefined, `this is a git submodule, whose content is not fetched; ${fix}`);
  },
};

interface TreeItem {
  mode: string;
  hash: string;
  size: number;
  path: string;
}

/** The blobs as they were committed. Nothing is checked out, so no attribute, filter or line ending applies. */
export async function* treeEntries(workspace: Workspace, tree: string): AsyncGenerator<Entry> {
  const items = parseListing(await gitText(workspace, ["ls-tree", "-r", "-z", "--long", tree]));
  for (const { mode, path } of items)
    if (mode === SUBMODULE) yield { kind: "file", path: `${path}/*`, content: MISSING_SUBMODULE };
  const blobs = items.filter(({ mode }) => mode !== SUBMODULE);

  const input = blobs.map(({ hash }) => `${hash}\n`).join("");
  const output = gitOutput(workspace, ["cat-file", "--batch=", "--buffer"], { input });
  const cursor = new Cursor(output);
  try {
    let end = 0;
    for (const { mode, size, path } of blobs) {
      // Each blob stands between two newlines.
      const content = cursor.range(end + 1, end + 1 + size);
      end += size + 2;
      if (mode !== SYMLINK) yield { kind: "file", path, content };
      else if (size <= MAX_LINK_BYTES) yield { kind: "symlink", path, target: await text(content) };
      else throw invalid(`the link ${path} has a target longer than any path`);
    }
  } finally {
    await output.return();
  }
}

function parseListing(listing: string): TreeItem[] {
  return listing
    .split("\0")
    .slice(0, -1)
    .map((line) => {
      const tab = line.indexOf("\t");
      const [mode = "", , hash = "", size] = line.slice(0, tab).split(/ +/);
      const path = line.slice(tab + 1);
      if (/(^|\/)\.{0,2}(\/|$)/.test(path)) throw invalid(`the commit holds the unsafe path ${JSON.stringify(path)}`);
      if (mode !== SUBMODULE && Number.isNaN(Number(size))) throw invalid(`the server did not send ${path}`);
      return { mode, hash, size: Number(size), path };
    });
}

function invalid(problem: string): Failure {
  return invalidSource(`${problem}; fix the repository`);
}

/** Reads ranges of a stream in rising order, passing over whatever nobody asked for. */
class Cursor {
  readonly #chunks: AsyncIterator<Buffer, void>;
  #chunk: Buffer = Buffer.alloc(0);
  #chunkStart = 0;

  constructor(chunks: AsyncIterator<Buffer, void>) {
    this.#chunks = chunks;
  }

  async *range(start: number, end: number): AsyncGenerator<Buffer> {
    for (let position = start; position < end; ) {
      while (position >= this.#chunkStart + this.#chunk.length) await this.#advance();
      const part = this.#chunk.subarray(position - this.#chunkStart, end - this.#chunkStart);
      position += part.length;
      yield part;
    }
  }

  async #advance(): Promise<void> {
    const next = await this.#chunks.next();
    if (next.done) throw new Error("git's output ended inside a file");
    this.#chunkStart += this.#chunk.length;
    this.#chunk = next.value;
  }
}
