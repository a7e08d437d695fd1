// What a revision is made of. Jobs load this file, so it has no schema and no store in it.

/** Each is JSON Lines, except `notes`. */
export const FILES = [
  // The canonical records.
  "records",
  // An IndexLine for each record, in the same order.
  "index",
  // A PackageSummary for each package, by name.
  "packages",
  // A PackageGraph for each package, by name: all that a diff or a plan needs.
  "graphs",
  // Each Finding.
  "findings",
  // What saves the next Job from parsing again: on each line a key, a space and JSON. The server never reads it.
  "notes",
] as const;

export type FileName = (typeof FILES)[number];

/**
 * Raise a file's version when what it says of the same records changes. Stored revisions then have it made again.
 * A manifest that gives none has version 1.
 */
export const VERSIONS: Versions = { graphs: 3 };

export type Versions = Partial<Record<FileName, number>>;

/** A chunk's hash, and its size once inflated. */
export type ChunkRef = [id: string, bytes: number];

export type Contents = Record<FileName, ChunkRef[]>;

/** Absent keys are empty. `length` counts the newline, `packed` is the compressed length, and `crc` a CRC-32. */
export type IndexLine = [
  schema: string,
  packageName: string,
  name: string,
  length: number,
  packed: number,
  crc: number,
];

/** In a delivery, a tar of chunks under their hashes, this entry comes last and makes a revision of them. */
export const MANIFEST_ENTRY = "manifest.json";
/** In place of the manifest, this lists the chunks of the records, so that the server can start on their digest. */
export const RECORDS_ENTRY = "records.json";
/** Before a chunk's hash, this says that it is probably the next of the records. */
export const RECORDS_FOLDER = "records/";

export function idsOf(contents: Partial<Contents>): string[] {
  return Object.values(contents).flatMap((refs) => refs.map(([id]) => id));
}

export function bytesOf(refs: ChunkRef[]): number {
  return refs.reduce((sum, [, bytes]) => sum + bytes, 0);
}
