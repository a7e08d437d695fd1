import * as z from "zod";
import type { Catalog } from "../api/catalog.ts";
import { digest } from "../api/fields.ts";
import { hints, revisionSummary } from "../api/status.ts";

/**
 * The files of the tar that carries a revision, from a Job or a peer. They come in this order, then the manifest.
 * Neighbouring entries of one name are parts of one file, so that a sender can start before it knows the size.
 */
export const ARCHIVE_FILES = [
  // The canonical records, as one gzip member.
  "records.jsonl.gz",
  // An IndexEntry for each record, in the same order.
  "index.jsonl",
  // A PackageSummary for each package, by name.
  "packages.jsonl",
  // A PackageGraph for each package, by name: all that a diff needs.
  "graphs.jsonl",
  // Each Finding.
  "findings.jsonl",
] as const;

export type ArchiveFile = (typeof ARCHIVE_FILES)[number];

export const MANIFEST_FILE = "manifest.json";

export const manifest = z.object({
  format: z.literal(1),
  revision: revisionSummary.extend({ digest }),
  files: z.record(z.enum(ARCHIVE_FILES), z.object({ bytes: z.int().min(0), digest })),
  hints,
});

export type Manifest = z.infer<typeof manifest>;

/** Where a record is in the uncompressed records. Absent keys are empty; `length` counts the newline. */
export type IndexEntry = [schema: string, packageName: string, name: string, offset: number, length: number];

/** Names a stored revision. The key is part of it because findings name files, which the digest does not cover. */
export interface RevisionId {
  catalogUid: string;
  digest: string;
  key: string;
}

export function idOf({ metadata }: Catalog, { digest, key }: Omit<RevisionId, "catalogUid">): RevisionId {
  return { catalogUid: metadata.uid, digest, key };
}
