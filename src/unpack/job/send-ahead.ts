import { bytesOf, type ChunkRef, RECORDS_ENTRY, RECORDS_FOLDER } from "../../store/format/contents.ts";
import { release } from "../../store/format/deflate.ts";
import type { TarEntry } from "../../store/format/tar.ts";
import type { SpooledChunk } from "../../store/write/record-chunks.ts";

/** Less is not worth a request, or waking the server for. */
const MIN_BYTES = 2 ** 20;
/** Fewer records are hashed sooner than a request is made. */
const MIN_ANNOUNCED_BYTES = 4 * 2 ** 20;
/** A request ends when too little has come for so long, since a source may pause for longer than the server waits. */
const IDLE_MS = 500;

/** Gives whether the server has stored them. */
type Put = (entries: AsyncIterable<TarEntry>) => Promise<boolean>;

/** Streams the chunks of the records to the server while the rest is parsed. What fails is left for the delivery. */
export class SendAhead {
  readonly #held: Set<string>;
  readonly #put: Put;
  readonly #waiting = new Map<string, SpooledChunk>();
  readonly #offered = new Set<string>();
  #waitingBytes = 0;
  #records: ChunkRef[] | undefined;
  #isOver = false;
  /** After a failure it stays set, so that no further request is made. */
  #sending: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  /** `held` are the chunks that the server has, and gains those that it takes. */
  constructor(held: Set<string>, put: Put) {
    this.#held = held;
    this.#put = put;
  }

  /** One that the revision does not use in the end is swept. */
  offer(chunk: SpooledChunk): void {
    if (this.#isOver || this.#held.has(chunk.id) || this.#offered.has(chunk.id)) return;
    this.#offered.add(chunk.id);
    this.#waiting.set(chunk.id, chunk);
    this.#waitingBytes += chunk.packedBytes;
    if (this.#waitingBytes < MIN_BYTES) return;
    this.#wake?.();
    this.#sending ??= this.#send();
  }

  /** Tells which chunks make up the records, so that the server can finish their digest while the Job checks them. */
  announce(chunks: SpooledChunk[]): void {
    const refs = chunks.map(({ id, bytes }): ChunkRef => [id, bytes]);
    if (bytesOf(refs) >= MIN_ANNOUNCED_BYTES) this.#records = refs;
    if (this.#records) this.#sending ??= this.#send();
    void this.end();
  }

  /** Resolves when no request is under way. */
  async end(): Promise<void> {
    this.#isOver = true;
    this.#wake?.();
    await this.#sending;
  }

  async #send(): Promise<void> {
    do {
      const sent: string[] = [];
      if (!(await this.#put(this.#entries(sent)))) return;
      for (const id of sent) this.#held.add(id);
    } while (this.#records);
    this.#sending = undefined;
  }

  async *#entries(sent: string[]): AsyncGenerator<TarEntry> {
    do {
      for (const { id, packedBytes, read } of this.#waiting.values()) {
        this.#waiting.delete(id);
        this.#waitingBytes -= packedBytes;
        sent.push(id);
        const data = read();
        yield [RECORDS_FOLDER + id, data];
        release(data);
      }
      if (!this.#isOver) await this.#more();
    } while (this.#waiting.size > 0);
    const records = this.#records;
    this.#records = undefined;
    if (records) yield [RECORDS_ENTRY, Buffer.from(JSON.stringify(records))];
  }

  #more(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, IDLE_MS);
      this.#wake = () => (clearTimeout(timer), resolve());
    });
  }
}
