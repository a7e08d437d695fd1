import * as z from "zod";
import { invalidSource } from "../api/failure.ts";
import { parseJson } from "../http/body.ts";
import { chooseImage, type Descriptor, type ImageManifest, isImageConfig } from "./manifest.ts";
import type { Repository } from "./repository.ts";

const MAX_INDEX_DEPTH = 4;

const imageConfig = z.object({ config: z.object({ Labels: z.record(z.string(), z.string()).nullish() }).nullish() });

export interface Image {
  labels: Record<string, string>;
  layers: Descriptor[];
}

/** Everything is asked for by digest, so a tag that moves meanwhile changes nothing. */
export async function readImage(repository: Repository, digest: string): Promise<Image> {
  const { config, layers } = await readImageManifest(repository, digest);
  if (!isImageConfig(config.mediaType)) return { labels: {}, layers };
  const parsed = parseJson(imageConfig, await repository.readBlob(config));
  if (!parsed) throw invalidSource(`${repository.describe(digest)} has a malformed config; build the image again`);
  return { labels: parsed.config?.Labels ?? {}, layers };
}

async function readImageManifest(repository: Repository, digest: string): Promise<ImageManifest> {
  let manifest = await repository.manifest(digest);
  for (let depth = 0; "manifests" in manifest; depth++) {
    const chosen = depth < MAX_INDEX_DEPTH ? chooseImage(manifest.manifests, process.arch) : undefined;
    if (!chosen)
      throw invalidSource(`${repository.describe(digest)} is an index that lists no image; name a catalog image`);
    manifest = await repository.manifest(chosen.digest, chosen.size);
  }
  return manifest;
}
