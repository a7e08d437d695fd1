import { summarise } from "../../fbc/describe/summary.ts";
import { type Cache, cacheKey } from "../../fbc/pipeline/cache.ts";
import { type CatalogOptions, readCatalog, type SpooledCatalog } from "../../fbc/pipeline/catalog.ts";
import type { Entry } from "../../fbc/pipeline/entry.ts";
import { Spool } from "../../runtime/spool.ts";
import { RecordChunks, type SpooledChunk } from "./record-chunks.ts";

export interface WriteOptions extends Omit<CatalogOptions, "sink" | "onServed"> {
  /** The `notes` of an earlier revision. */
  cache: Cache;
  /** Hears of each chunk of records as soon as it is made, in the order in which the source gave them. */
  onChunk?: (chunk: SpooledChunk) => void;
  /** Hears which chunks make up the records, before the rules across them are checked. */
  onRecords?: (chunks: SpooledChunk[]) => void;
}

/** A catalog that is ready to be delivered to a store. */
export interface WrittenRevision extends SpooledCatalog {
  chunks: RecordChunks;
  /** Each package's as JSON, under its key in the cache. */
  summaries: Map<string, string>;
}

/** Reads and checks a catalog, while zlib's threads compress its records. */
export async function writeRevision(entries: AsyncIterable<Entry>, options: WriteOptions): Promise<WrittenRevision> {
  const { scratch, cache, filter, onChunk, onRecords } = options;
  const spool = new Spool(scratch);
  const chunks = new RecordChunks(spool, cache, onChunk);
  try {
    const catalog = await readCatalog(entries, {
      ...options,
      // Few runs come whole through `headsOnly`.
      sink: filter?.headsOnly ? undefined : chunks,
      async onServed(served, runs) {
        await chunks.complete(served, runs);
        onRecords?.(served.flatMap((run) => chunks.of(run)));
      },
    });
    const dispose = (): Promise<void> => catalog.dispose().finally(() => spool.close());
    return { ...catalog, chunks, summaries: summariesOf(catalog, cache), dispose };
  } catch (error) {
    spool.close();
    throw error;
  }
}

/** A graph has a hash of each record that the summary is made from, so it gives the key. */
function summariesOf({ packages }: SpooledCatalog, cache: Cache): Map<string, string> {
  return new Map(
    packages.map((checked) => {
      const key = cacheKey(cache, JSON.stringify([checked.graph, checked.record?.hash]));
      return [key, cache.known.get(key) ?? JSON.stringify(summarise(checked))];
    }),
  );
}
