import { gzipSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { type Answer, type Body, chunksOf } from "../http/representation.ts";

const CACHE_BYTES = 4 * 2 ** 20;
/** Small enough to compress on the serving thread in a fraction of a millisecond. */
const MAX_ANSWER_BYTES = 32 * 1024;
const ENTRY_OVERHEAD_BYTES = 1024;

/** Short answers, in memory, so that the commonest queries never wait for the disk. */
export class AnswerCache {
  readonly #answers = new LRUCache<string, Answer>({ maxSize: CACHE_BYTES });

  get(key: string): Answer | undefined {
    return this.#answers.get(key);
  }

  /** Gives back the same answer, from memory if it is short enough to be kept. */
  async keep(key: string, answer: Answer): Promise<Answer> {
    const { bytes, readRange } = answer.identity;
    if (bytes === undefined || bytes > MAX_ANSWER_BYTES || readRange) return answer;
    // A slice of Node's shared pool would keep the whole pool alive.
    const content = Buffer.alloc(bytes);
    let filled = 0;
    for await (const chunk of chunksOf(answer.identity.read())) filled += chunk.copy(content, filled);
    const kept = inMemory(answer.type, content, answer.identity.etag, answer.gzip.etag);
    this.#answers.set(key, kept, { size: 2 * (bytes + key.length) + ENTRY_OVERHEAD_BYTES });
    return kept;
  }
}

function inMemory(type: Answer["type"], content: Buffer, etag: string, gzipEtag: string): Answer {
  let gzip: Body | undefined;
  return {
    type,
    identity: bodyOf(content, etag),
    get gzip() {
      gzip ??= bodyOf(Buffer.from(new Uint8Array(gzipSync(content, { level: 1 })).buffer), gzipEtag);
      return gzip;
    },
  };
}

function bodyOf(content: Buffer, etag: string): Body {
  return { etag, bytes: content.length, read: () => content };
}
