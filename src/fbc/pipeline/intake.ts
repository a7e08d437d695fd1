import { untilAborted } from "../../runtime/abort.ts";
import type { Limits } from "../limits.ts";
import { textOf } from "../../runtime/text.ts";
import { refusalOf } from "../read/refusal.ts";
import { Splitter } from "../read/splitter.ts";
import { type Entry, isLitter } from "./entry.ts";
import { Batcher, type BatcherOptions } from "./batcher.ts";
import { holdRefusal, type ParsedFile } from "./file.ts";
import type { Runs } from "./runs.ts";
import { type CatalogFile, Tree } from "./tree.ts";
import { limitExceeded } from "./unreadable.ts";

/** How much of the source has arrived. */
export interface Progress {
  files: number;
  bytes: number;
}

export interface IntakeOptions extends BatcherOptions {
  limits: Limits;
  signal: AbortSignal;
  /** Called for every chunk, so it must be cheap. */
  onProgress?: (progress: Progress) => void;
}

const MAX_IGNORE_FILE_BYTES = 2 ** 20;
const NOTHING = new Uint8Array();

/** Parses each file as it arrives, and gives those that are part of the catalog in the end. */
export async function takeIn(
  entries: AsyncIterable<Entry>,
  runs: Runs,
  options: IntakeOptions,
): Promise<CatalogFile[]> {
  const batcher = new Batcher(runs, options);
  try {
    // A source that has stalled must not delay an abort.
    return await untilAborted(new Intake(batcher, options).run(entries), options.signal);
  } finally {
    await batcher.stop();
  }
}

class Intake {
  readonly #batcher: Batcher;
  readonly #options: IntakeOptions;
  readonly #tree = new Tree();
  #files = 0;
  #bytes = 0;

  constructor(batcher: Batcher, options: IntakeOptions) {
    this.#batcher = batcher;
    this.#options = options;
  }

  async run(entries: AsyncIterable<Entry>): Promise<CatalogFile[]> {
    this.#options.signal.throwIfAborted();
    for await (const entry of entries) {
      if (entry.kind === "remove") {
        this.#tree.remove(entry.path, entry.spare);
        continue;
      }
      this.#countFile(entry.path);
      if (isLitter(entry.path)) continue;
      if (entry.kind === "file") this.#tree.put(entry.path, await this.#readFile(entry.path, entry.content));
      else if (entry.kind === "symlink") this.#tree.put(entry.path, { target: entry.target });
      else this.#tree.hardlink(entry.path, entry.target);
    }
    await this.#batcher.finish();
    return this.#tree.takeFiles();
  }

  async #readFile(path: string, content: AsyncIterable<Uint8Array>): Promise<ParsedFile> {
    const parsed: ParsedFile = { runs: [] };
    const splitter = new Splitter(this.#options.limits);
    // An .indexignore may be a link to a .gitignore or the like.
    let kept: Uint8Array[] | undefined = path.endsWith("ignore") ? [] : undefined;
    const before = this.#bytes;
    try {
      for await (const chunk of content) {
        this.#countBytes(chunk.length);
        if (this.#bytes - before > MAX_IGNORE_FILE_BYTES) kept = undefined;
        kept?.push(chunk);
        await this.#split(parsed, splitter, chunk, false);
      }
    } catch (error) {
      holdRefusal(parsed, refusalOf(error));
      return parsed;
    }
    await this.#split(parsed, splitter, NOTHING, true);
    if (kept) parsed.text = textOf(Buffer.concat(kept));
    return parsed;
  }

  async #split(parsed: ParsedFile, splitter: Splitter, chunk: Uint8Array, last: boolean): Promise<void> {
    if (parsed.refusal) return;
    try {
      for (const document of splitter.push(chunk, last)) {
        const busy = this.#batcher.add(parsed, document);
        if (busy) await busy;
      }
    } catch (error) {
      holdRefusal(parsed, refusalOf(error));
    }
  }

  #countFile(path: string): void {
    const { limits } = this.#options;
    if (++this.#files > limits.files) throw limitExceeded("files", limits);
    if (path.length > limits.depth && path.split("/").length > limits.depth) throw limitExceeded("depth", limits, path);
    this.#countBytes(0);
  }

  #countBytes(count: number): void {
    const { limits, signal, onProgress } = this.#options;
    signal.throwIfAborted();
    this.#bytes += count;
    if (this.#bytes > limits.unpackedBytes) throw limitExceeded("unpackedBytes", limits);
    onProgress?.({ files: this.#files, bytes: this.#bytes });
  }
}
