// A revision as an OCI image. Every byte here counts towards digests that ClusterCatalogs name, so none may change.
import { createHash } from "node:crypto";
import { digestOf } from "./revision-id.ts";
import { checksumOf, GZIP_HEADER, gzipTrailer, storedBlock } from "./deflate.ts";
import type { Download } from "./range.ts";
import { tarEnd, tarHeader } from "./tar.ts";

export const IMAGE_MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

export interface Blob {
  digest: string;
  content: Buffer;
}

export interface Image {
  manifest: Blob;
  config: Blob;
  layer: Download;
}

/** What surrounds the records in the layer's tar, and their chunks in its gzip. */
export function layerFrame(length: number): {
  tarHead: Buffer;
  tarTail: Buffer;
  head: Buffer;
  tail: (crc: number) => Buffer;
} {
  const tarHead = Buffer.concat([tarHeader("configs/", 0), tarHeader("configs/catalog.json", length)]);
  const tarTail = tarEnd(length);
  return {
    tarHead,
    tarTail,
    head: Buffer.concat([GZIP_HEADER, storedBlock(tarHead)]),
    tail: (crc) =>
      Buffer.concat([storedBlock(tarTail), gzipTrailer([checksumOf(tarHead), { crc, length }, checksumOf(tarTail)])]),
  };
}

export function imageOf(layer: Download, diffId: string): Image {
  // The format wants a platform, though nothing in the image runs.
  const config = blobOf({
    architecture: "amd64",
    os: "linux",
    config: { Labels: { "operators.operatorframework.io.index.configs.v1": "/configs" } },
    rootfs: { type: "layers", diff_ids: [diffId] },
  });
  const manifest = blobOf({
    schemaVersion: 2,
    mediaType: IMAGE_MANIFEST_TYPE,
    config: {
      mediaType: "application/vnd.oci.image.config.v1+json",
      digest: config.digest,
      size: config.content.length,
    },
    layers: [{ mediaType: "application/vnd.oci.image.layer.v1.tar+gzip", digest: layer.digest, size: layer.bytes }],
  });
  return { manifest, config, layer };
}

function blobOf(value: object): Blob {
  const content = Buffer.from(JSON.stringify(value));
  return { digest: digestOf(createHash("sha256").update(content)), content };
}
