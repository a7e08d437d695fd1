import { readFile } from "node:fs/promises";
import * as z from "zod";
import { hints, revisionSummary } from "../../api/status.ts";
import { chunkId, MAX_CHUNK_BYTES } from "./chunk.ts";
import { type Contents, FILES } from "./contents.ts";
import { ignoringDamage } from "../disk/files.ts";
import type { Layout } from "../disk/layout.ts";
import type { RevisionId } from "./revision-id.ts";

export const chunkIds = z.array(z.string().regex(/^[0-9a-f]{32}$/));

export const chunkRefs = z.array(z.tuple([chunkIds.element, z.int().min(1).max(MAX_CHUNK_BYTES)]));

/** The last entry of a delivery. */
export const delivered = z.object({
  format: z.literal(2),
  files: z.record(z.enum(FILES), chunkRefs),
  /** From a Job. The server works out the digest and the size itself. */
  result: z.object({ revision: revisionSummary.omit({ digest: true, bytes: true }), hints }).optional(),
});

export type Delivered = z.infer<typeof delivered>;

/** What this replica has worked out from a revision's records. */
export interface Digests {
  digest: string;
  crc: number;
  /** Of the records' chunks together. */
  packedBytes: number;
  /** Of the records as gzip. */
  gzipDigest: string;
  /** Of the image's layer, as it is sent and once inflated. */
  layerDigest: string;
  layerDiffId: string;
}

/** A stored revision. */
export interface Manifest extends Digests {
  format: 2;
  files: Contents;
}

/** Each copy is the manifest's hash on one line, and its JSON. */
export async function writeManifest(layout: Layout, id: RevisionId, manifest: Manifest): Promise<void> {
  const json = JSON.stringify(manifest);
  const text = `${chunkId(Buffer.from(json))}\n${json}`;
  await Promise.all(layout.manifestsOf(id).map((path) => layout.write(path, (file) => file.writeFile(text))));
}

/** Each copy, or undefined where it is damaged. */
export function readManifests(layout: Layout, id: RevisionId): Promise<(Manifest | undefined)[]> {
  return Promise.all(
    layout.manifestsOf(id).map(async (path) => {
      const [hash, json = ""] = (await readFile(path, "utf8").catch(ignoringDamage))?.split("\n") ?? [];
      const manifest: Manifest | undefined = hash === chunkId(Buffer.from(json)) ? JSON.parse(json) : undefined;
      return manifest?.digest === id.digest ? manifest : undefined;
    }),
  );
}
