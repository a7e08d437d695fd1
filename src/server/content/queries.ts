import { buffer } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { iconOf } from "../../fbc/describe/icon.ts";
import { imagesOf } from "../../fbc/describe/images.ts";
import { compileSearch, type Search } from "../../fbc/describe/search.ts";
import type { FileName } from "../../store/format/contents.ts";
import { lengthOf } from "../../store/format/range.ts";
import { diffRevisions, graphLines, graphsOf } from "../../store/read/graphs.ts";
import { RecordIndex, type RecordQuery } from "../../store/read/record-index.ts";
import { type IndexEntry, linesIn, type StoredRevision } from "../../store/read/stored-revision.ts";
import { HttpError } from "../http/http-error.ts";
import { type Answer, type Body, bodyOf, chunksOf, compressedOnDemand, gzipTagOf } from "../http/representation.ts";

/** An entry takes about 250 bytes. */
const INDEX_CACHE_ENTRIES = 64_000;
const COMPUTED_CACHE_BYTES = 8 * 2 ** 20;
const LIST_CHUNK_LENGTH = 32 * 1024;
/** The record is parsed for its icon. */
const MAX_ICON_RECORD_BYTES = 2 * 2 ** 20;

/** The answers of the content routes, each from one revision's files. */
export class Queries {
  readonly #indexes = new SharedCache<RecordIndex>(INDEX_CACHE_ENTRIES, ({ size }) => size);
  /** Answers that must be made whole before they are sent. Their readers share one copy. */
  readonly #computed = new SharedCache<Buffer>(COMPUTED_CACHE_BYTES, ({ length }) => length);

  all(revision: StoredRevision): Answer {
    const identity = bodyOf({
      digest: revision.id.digest,
      bytes: revision.bytes,
      read: (range) => revision.read("records", range),
    });
    return { type: "application/jsonl", identity, gzip: bodyOf(revision.gzip()) };
  }

  async metas(revision: StoredRevision, query: RecordQuery): Promise<Answer> {
    if (!query.schema && !query.package && !query.name) return this.all(revision);
    return records(revision, (await this.#indexOf(revision)).find(query));
  }

  async package(revision: StoredRevision, name: string): Promise<Answer> {
    const entries = (await this.#indexOf(revision)).findPackage(name);
    if (entries.length === 0) throw new HttpError(404, `there is no package "${name}"; api/v1/packages lists them`);
    return records(revision, entries);
  }

  async icon(revision: StoredRevision, name: string): Promise<Answer> {
    const [entry] = (await this.#indexOf(revision)).find({ schema: "olm.package", package: "", name });
    const record = entry && entry.length <= MAX_ICON_RECORD_BYTES && (await buffer(copies(revision.records([entry]))));
    const icon = record && iconOf(JSON.parse(record.toString()));
    if (!icon) throw new HttpError(404, `there is no icon of a package "${name}"`);
    const image = await this.#decoded(`icon-${revision.id.digest}-${name}`, icon.base64);
    return compressedOnDemand(icon.type, { etag: `"${revision.id.digest}"`, bytes: image.length, read: () => image });
  }

  /** With no names, those of every package. */
  graphs(revision: StoredRevision, names: ReadonlySet<string>): Answer {
    return list(revision, "graphs", () => graphLines(revision, names.size > 0 ? names : undefined));
  }

  packages(revision: StoredRevision, search: Search): Answer {
    const matches = compileSearch(search);
    return list(revision, "packages", async function* () {
      for await (const line of linesIn(revision, "packages")) if (matches(JSON.parse(line))) yield line;
    });
  }

  findings(revision: StoredRevision): Answer {
    return list(revision, "findings", () => linesIn(revision, "findings"));
  }

  images(revision: StoredRevision, since: StoredRevision | undefined): Answer {
    return this.#fromGraphs("images", [revision, since], async () => ({
      images: await imagesOf(graphsOf(revision), since && graphsOf(since)),
    }));
  }

  diff(from: StoredRevision, to: StoredRevision): Answer {
    return this.#fromGraphs("diff", [to, from], () => diffRevisions(from, to));
  }

  #decoded(key: string, base64: string): Promise<Buffer> {
    return this.#computed.get(key, () => Promise.resolve(Buffer.from(base64, "base64")));
  }

  #fromGraphs(name: string, revisions: (StoredRevision | undefined)[], compute: () => Promise<object>): Answer {
    const key = [name, ...revisions.map((revision) => revision?.tagOf("graphs"))].join("-");
    const whole = (): Promise<Buffer> =>
      this.#computed.get(key, async () => Buffer.from(`${JSON.stringify(await compute())}\n`));
    return compressedOnDemand("application/json", {
      etag: `"${key}"`,
      async *read() {
        const body = await whole();
        for (let at = 0; at < body.length; at += LIST_CHUNK_LENGTH) yield body.subarray(at, at + LIST_CHUNK_LENGTH);
      },
    });
  }

  #indexOf(revision: StoredRevision): Promise<RecordIndex> {
    return this.#indexes.get(revision.tagOf("index"), () => RecordIndex.load(revision));
  }
}

/** Callers that ask at once share one computation. */
class SharedCache<Value> {
  readonly #values: LRUCache<string, Promise<Value>>;
  readonly #sizeOf: (value: Value) => number;

  constructor(maxSize: number, sizeOf: (value: Value) => number) {
    this.#values = new LRUCache({ maxSize });
    this.#sizeOf = sizeOf;
  }

  get(key: string, compute: () => Promise<Value>): Promise<Value> {
    const known = this.#values.get(key);
    if (known) return known;
    const value = compute();
    this.#values.set(key, value, { size: 1 });
    value.then(
      (result) => {
        // One that is larger than the cache is kept alone, rather than made for each request.
        const size = Math.min(this.#sizeOf(result) + 1, this.#values.maxSize);
        this.#values.set(key, Promise.resolve(result), { size });
      },
      () => this.#values.delete(key),
    );
    return value;
  }
}

function records(revision: StoredRevision, entries: IndexEntry[]): Answer {
  const etag = `"${revision.id.digest}"`;
  const identity: Body = { etag, bytes: lengthOf(entries), isFresh: true, read: () => revision.records(entries) };
  return { type: "application/jsonl", identity, gzip: { ...revision.gzipOf(entries), etag: gzipTagOf(etag) } };
}

/** `{"FILE": [LINE, …]}` */
function list(revision: StoredRevision, file: FileName, lines: () => AsyncIterable<string>): Answer {
  return compressedOnDemand("application/json", {
    etag: `"${revision.tagOf(file)}"`,
    async *read() {
      let text = `{"${file}":[`;
      let separator = "";
      for await (const line of lines()) {
        text += separator + line;
        separator = ",";
        if (text.length < LIST_CHUNK_LENGTH) continue;
        yield Buffer.from(text);
        text = "";
      }
      yield Buffer.from(`${text}]}\n`);
    },
  });
}

async function* copies(content: ReturnType<Body["read"]>): AsyncGenerator<Buffer> {
  for await (const chunk of chunksOf(content)) yield Buffer.from(chunk);
}
