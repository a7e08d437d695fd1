import * as z from "zod";
import { hints, revisionSummary } from "../../api/status.ts";
import { chunkId, MAX_CHUNK_BYTES } from "./chunk.ts";
import { type Contents, FILES, type FileName, VERSIONS, type Versions } from "./contents.ts";

export const chunkIds = z.array(z.string().regex(/^[0-9a-f]{32}$/));

export const chunkRefs = z.array(z.tuple([chunkIds.element, z.int().min(1).max(MAX_CHUNK_BYTES)]));

/** The last entry of a delivery. */
export const delivered = z.object({
  format: z.literal(2),
  versions: z.record(z.string(), z.int()).optional(),
  files: z.record(z.enum(FILES), chunkRefs),
  /** From a replica: the digest of the image that these chunks make. */
  image: z.string().optional(),
  /** From a Job. The server works out the digest and the size itself. */
  result: z.object({ revision: revisionSummary.omit({ digest: true, bytes: true }), hints }).optional(),
});

export type Delivered = z.infer<typeof delivered>;

/** What a replica works out from a revision's records before it accepts them. */
export interface RecordDigests {
  digest: string;
  crc: number;
  /** Of the records' chunks together. */
  packedBytes: number;
  /** Of the records as gzip. */
  gzipDigest: string;
}

/** What it works out afterwards: the digests of the image's layer, as it is sent and once inflated. */
export interface LayerDigests {
  layerDigest: string;
  layerDiffId: string;
}

/** A stored revision. */
export interface Manifest extends RecordDigests, Partial<LayerDigests> {
  format: 2;
  versions?: Versions;
  files: Contents;
}

export function isOutdated({ versions }: Manifest, file: FileName): boolean {
  return (versions?.[file] ?? 1) < (VERSIONS[file] ?? 1);
}

/** A manifest's file has its hash on one line, and its JSON. */
export function encodeManifest(manifest: Manifest): string {
  const json = JSON.stringify(manifest);
  return `${chunkId(Buffer.from(json))}\n${json}`;
}

/** The JSON in a manifest's file, unless that is damaged. */
export function manifestJsonIn(file: Buffer): Buffer | undefined {
  const newline = file.indexOf("\n");
  const json = file.subarray(newline + 1);
  return file.toString("latin1", 0, newline) === chunkId(json) ? json : undefined;
}
