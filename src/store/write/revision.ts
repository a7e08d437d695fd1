import type { Cache } from "../../fbc/pipeline/cache.ts";
import { type CatalogOptions, readCatalog, type SpooledCatalog } from "../../fbc/pipeline/catalog.ts";
import type { Entry } from "../../fbc/pipeline/entry.ts";
import { Spool } from "../../runtime/spool.ts";
import { RecordChunks, type SpooledChunk } from "./record-chunks.ts";

export interface WriteOptions extends Omit<CatalogOptions, "onParsed" | "onServed" | "busyCores"> {
  /** The `notes` of an earlier revision. */
  cache: Cache;
  /** Hears of each chunk of records as soon as it is made, in the order in which the source gave them. */
  onChunk?: (chunk: SpooledChunk) => void;
  /** Hears which chunks make up the records, before the rules across them are checked. */
  onRecords?: (chunks: SpooledChunk[]) => Promise<void>;
}

/** A catalog that is ready to be delivered to a store. */
export interface WrittenRevision extends SpooledCatalog {
  cache: Cache;
  chunks: RecordChunks;
}

/** Reads and checks a catalog, while zlib's threads compress its records. */
export async function writeRevision(entries: AsyncIterable<Entry>, options: WriteOptions): Promise<WrittenRevision> {
  const { scratch, cache, filter, onChunk, onRecords } = options;
  const spool = new Spool(scratch);
  const chunks = new RecordChunks(spool, cache, onChunk);
  try {
    const catalog = await readCatalog(entries, {
      ...options,
      busyCores: 1,
      // Few runs come whole through `headsOnly`.
      onParsed: filter?.headsOnly ? undefined : (run, records) => chunks.add(run, records),
      async onServed(served, runs) {
        await chunks.complete(served, runs);
        await onRecords?.(served.flatMap((run) => chunks.of(run)));
      },
    });
    const dispose = (): Promise<void> => catalog.dispose().finally(() => spool.close());
    return { ...catalog, cache, chunks, dispose };
  } catch (error) {
    spool.close();
    throw error;
  }
}
