import { LRUCache } from "lru-cache";
import type { PackageGraph } from "../../fbc/graph.ts";
import { imagesOf } from "../../fbc/images.ts";
import { compileSearch, type Search } from "../../fbc/search.ts";
import { diffRevisions } from "../../store/diff.ts";
import { RECORDS_FILE } from "../../store/layout.ts";
import { RecordIndex, type RecordQuery } from "../../store/record-index.ts";
import { type ByteRange, lengthOf, type StoredFile, type StoredRevision } from "../../store/stored-revision.ts";
import { Refusal } from "../http/refusal.ts";
import { type Answer, type Body, compressedOnDemand } from "../http/representation.ts";

/** Of index files. In memory an index takes about four times as much. */
const INDEX_CACHE_BYTES = 4 * 2 ** 20;
const LIST_CHUNK_LENGTH = 32 * 1024;

/** The answers of the content routes, each from one revision's files. */
export class Queries {
  readonly #indexes = new LRUCache<string, Promise<RecordIndex>>({ maxSize: INDEX_CACHE_BYTES });

  all(revision: StoredRevision): Answer {
    const { files, revision: summary } = revision.manifest;
    return {
      type: "application/jsonl",
      identity: wholeFile(revision, RECORDS_FILE, summary.digest),
      // Equal records may have been compressed differently, so these bytes have a tag of their own.
      gzip: wholeFile(revision, "records.jsonl.gz", files["records.jsonl.gz"].digest),
    };
  }

  async metas(revision: StoredRevision, query: RecordQuery): Promise<Answer> {
    if (!query.schema && !query.package && !query.name) return this.all(revision);
    return records(revision, (await this.#indexOf(revision)).find(query));
  }

  async package(revision: StoredRevision, name: string): Promise<Answer> {
    const ranges = (await this.#indexOf(revision)).findPackage(name);
    if (ranges.length === 0) throw new Refusal(404, `there is no package "${name}"; api/v1/packages lists them`);
    return records(revision, ranges);
  }

  /** With no names, those of every package. */
  graphs(revision: StoredRevision, names: ReadonlySet<string>): Answer {
    const isWanted = (line: string): boolean => names.size === 0 || names.has(JSON.parse(line).name);
    return compressedOnDemand("application/json", {
      etag: `"${revision.manifest.files["graphs.jsonl"].digest}"`,
      read: () => jsonList("graphs", revision.lines("graphs.jsonl"), isWanted),
    });
  }

  images(revision: StoredRevision, since: StoredRevision | undefined): Answer {
    return compressedOnDemand("application/json", {
      etag: `"${revision.id.digest}"`,
      async *read() {
        const images = await imagesOf(graphsOf(revision), since && graphsOf(since));
        yield* jsonList(
          "images",
          images.map((use) => JSON.stringify(use)),
          () => true,
        );
      },
    });
  }

  packages(revision: StoredRevision, search: Search): Answer {
    const matches = compileSearch(search);
    return compressedOnDemand("application/json", {
      etag: `"${revision.manifest.files["packages.jsonl"].digest}"`,
      read: () => jsonList("packages", revision.lines("packages.jsonl"), (line) => matches(JSON.parse(line))),
    });
  }

  findings(revision: StoredRevision): Answer {
    return compressedOnDemand("application/json", {
      etag: `"${revision.manifest.files["findings.jsonl"].digest}"`,
      read: () => jsonList("findings", revision.lines("findings.jsonl"), () => true),
    });
  }

  diff(from: StoredRevision, to: StoredRevision): Answer {
    return compressedOnDemand("application/json", {
      etag: `"${to.id.digest}"`,
      async *read() {
        yield Buffer.from(`${JSON.stringify(await diffRevisions(from, to))}\n`);
      },
    });
  }

  #indexOf(revision: StoredRevision): Promise<RecordIndex> {
    const { digest, bytes } = revision.manifest.files["index.jsonl"];
    const cached = this.#indexes.get(digest);
    if (cached) return cached;
    const index = RecordIndex.load(revision);
    // An index larger than the cache is kept alone, rather than read for each request.
    this.#indexes.set(digest, index, { size: Math.min(bytes + 1, INDEX_CACHE_BYTES) });
    index.catch(() => this.#indexes.delete(digest));
    return index;
  }
}

function wholeFile(revision: StoredRevision, name: StoredFile, digest: string): Body {
  return {
    etag: `"${digest}"`,
    bytes: revision.sizeOf(name),
    read: () => revision.read(name),
    readRange: (range) => revision.read(name, [range]),
  };
}

function records(revision: StoredRevision, ranges: ByteRange[]): Answer {
  return compressedOnDemand("application/jsonl", {
    etag: `"${revision.id.digest}"`,
    bytes: lengthOf(ranges),
    read: () => revision.read(RECORDS_FILE, ranges),
  });
}

async function* graphsOf(revision: StoredRevision): AsyncGenerator<PackageGraph> {
  for await (const line of revision.lines("graphs.jsonl")) yield JSON.parse(line);
}

async function* jsonList(
  field: string,
  lines: AsyncIterable<string> | string[],
  keep: (line: string) => boolean,
): AsyncGenerator<Buffer> {
  let text = `{"${field}":[`;
  let separator = "";
  for await (const line of lines) {
    if (!keep(line)) continue;
    text += separator + line;
    separator = ",";
    if (text.length < LIST_CHUNK_LENGTH) continue;
    yield Buffer.from(text);
    text = "";
  }
  yield Buffer.from(`${text}]}\n`);
}
