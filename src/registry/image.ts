import * as z from "zod";
import { Failure, invalidSource } from "../api/failure.ts";
import { parseJson } from "../http/body.ts";
import { type Descriptor, type ImageManifest, imagesIn, isImageConfig, type Manifest } from "./manifest.ts";
import type { Repository } from "./repository.ts";

const MAX_INDEX_DEPTH = 4;
const MAX_PLATFORMS = 16;

const imageConfig = z.object({ config: z.object({ Labels: z.record(z.string(), z.string()).nullish() }).nullish() });

export interface Image {
  labels: Record<string, string>;
  layers: Descriptor[];
}

/** A repository, or an image on disk. */
export type ImageStore = Pick<Repository, "describe" | "manifest" | "readBlob">;

/** Everything is asked for by digest, so a tag that moves meanwhile changes nothing. */
export async function readImage(store: ImageStore, digest: string): Promise<Image> {
  return imageOfManifest(store, await store.manifest(digest), digest);
}

export async function imageOfManifest(store: ImageStore, manifest: Manifest, digest: string): Promise<Image> {
  const { config, layers } = await descend(store, manifest, store.describe(digest), 0);
  if (!isImageConfig(config.mediaType)) return { labels: {}, layers };
  return { labels: labelsOf(await store.readBlob(config), store.describe(digest)), layers };
}

export function labelsOf(config: Buffer, subject: string): Image["labels"] {
  const parsed = parseJson(imageConfig, config);
  if (!parsed) throw invalidSource(`${subject} has a malformed config; build the image again`);
  return parsed.config?.Labels ?? {};
}

/** A mirror may have been given only some of an index's platforms. */
async function descend(store: ImageStore, manifest: Manifest, subject: string, depth: number): Promise<ImageManifest> {
  if (!("manifests" in manifest)) return manifest;
  let absent: Failure | undefined;
  const images = depth < MAX_INDEX_DEPTH ? imagesIn(manifest.manifests, process.arch) : [];
  for (const { digest, size } of images.slice(0, MAX_PLATFORMS)) {
    const child = await store.manifest(digest, size).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.reason !== "NotFound") throw error;
      absent ??= error;
    });
    if (child) return descend(store, child, subject, depth + 1);
  }
  throw absent ?? invalidSource(`${subject} is an index that lists no image; name a catalog image`);
}
