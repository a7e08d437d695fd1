import * as z from "zod";
import { invalidSource } from "../api/failure.ts";
import { parseJson } from "../http/body.ts";

const IMAGE_TYPES = [
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
];
const INDEX_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
];
export const MANIFEST_TYPES = [...IMAGE_TYPES, ...INDEX_TYPES];

/** From Node's names to Go's, where they differ. */
const ARCHITECTURES: Record<string, string> = { x64: "amd64", ia32: "386", ppc64: "ppc64le" };

const descriptor = z.object({
  mediaType: z.string().default(""),
  digest: z.string().regex(/^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/),
  size: z.int().nonnegative(),
  artifactType: z.string().nullish(),
  annotations: z.record(z.string(), z.string()).nullish(),
  platform: z.object({ os: z.string().optional(), architecture: z.string().optional() }).nullish(),
});
/** Go writes an empty list as null. */
const descriptors = z
  .array(descriptor)
  .nullable()
  .transform((list) => list ?? []);

const imageManifest = z.object({ config: descriptor, layers: descriptors });
export const imageIndex = z.object({ manifests: descriptors });
// A document that is both could be read one way by a scanner and the other way here.
const manifest = z.xor([imageManifest, imageIndex]);

export type Descriptor = z.infer<typeof descriptor>;
export type ImageManifest = z.infer<typeof imageManifest>;
export type Manifest = z.infer<typeof manifest>;

export function parseManifest(bytes: Buffer, subject: string): Manifest {
  const parsed = parseJson(manifest, bytes);
  if (parsed) return parsed;
  const problem = parseJson(z.object({ schemaVersion: z.literal(1) }), bytes)
    ? "has a Docker schema 1 manifest, which is obsolete; push it again with a current tool"
    : "has no valid OCI or Docker manifest; check that it is an image";
  throw invalidSource(`${subject} ${problem}`);
}

/** The best first. A catalog is data, so any platform's image will do when this one's is absent. */
export function imagesIn(manifests: Descriptor[], nodeArchitecture: string): Descriptor[] {
  const architecture = ARCHITECTURES[nodeArchitecture] ?? nodeArchitecture;
  const images = manifests.filter(isImage);
  const linux = images.filter(({ platform }) => platform?.os === "linux");
  return [
    ...new Set([...linux.filter(({ platform }) => platform?.architecture === architecture), ...linux, ...images]),
  ];
}

function isImage({ mediaType, artifactType, annotations, platform }: Descriptor): boolean {
  const isAttestation = platform?.os === "unknown" || annotations?.["vnd.docker.reference.type"] !== undefined;
  const isArtifact = Boolean(artifactType) && !isImageConfig(artifactType ?? "");
  return MANIFEST_TYPES.includes(mediaType) && !isAttestation && !isArtifact;
}

export function isImageConfig(mediaType: string): boolean {
  return /^application\/vnd\.(oci\.image\.config|docker\.container\.image)\.v1\+json$/.test(mediaType);
}
