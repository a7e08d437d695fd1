import { type KeyObject, verify } from "node:crypto";
import * as z from "zod";
import { Failure } from "../api/failure.ts";
import { parseJson } from "../http/body.ts";
import type { Descriptor, Manifest } from "./manifest.ts";
import type { Repository } from "./repository.ts";

const BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle";
const EMPTY_TYPE = "application/vnd.oci.empty.v1+json";
const SIMPLE_SIGNING_TYPE = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE_ANNOTATION = "dev.cosignproject.cosign/signature";
/** Of each form. */
const MAX_SIGNATURES = 100;

const base64 = z.string().transform((text) => Buffer.from(text, "base64"));
const bundle = z.object({
  dsseEnvelope: z.object({
    payload: base64,
    payloadType: z.literal("application/vnd.in-toto+json"),
    signatures: z.array(z.object({ sig: base64 })),
  }),
});
/** An attestation is the same envelope with another predicate. It says something of an image, not that it may be used. */
const statement = z.object({
  predicateType: z.literal("https://sigstore.dev/cosign/sign/v1"),
  subject: z.array(z.object({ digest: z.object({ sha256: z.string() }) })),
});
const simpleSigning = z.object({
  critical: z.object({
    type: z.literal("cosign container image signature"),
    image: z.object({ "docker-manifest-digest": z.string() }),
  }),
});

/** Signed bytes, and the image that they vouch for. */
interface Signature {
  digest: string;
  signed: Buffer;
  signature: Buffer;
}

export interface VerificationKey {
  key: KeyObject;
  /** Where it is kept, for messages. */
  source: string;
}

/** Returns only if the key has signed that digest. An image can be signed after it is pushed, so a retry may fix a failure. */
export async function requireSignature(repository: Repository, digest: string, key: VerificationKey): Promise<void> {
  let hasOthers = false;
  let failure: Failure | undefined;
  for (const signatures of [bundledSignatures, taggedSignatures]) {
    try {
      for await (const found of signatures(repository, digest)) {
        if (found.digest === digest && (await isSignedBy(key.key, found))) return;
        hasOthers = true;
      }
    } catch (error) {
      // A fault in asking for one form must not hide a signature of the other.
      if (!(error instanceof Failure)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  const problem = hasOthers
    ? `has signatures, but none made for it with the key in ${key.source}; sign it with that key, or correct the key`
    : `has no cosign signature; sign it with the key in ${key.source}`;
  throw new Failure("SignatureRejected", `${repository.describe(digest)} ${problem}`, { retry: "withBackoff" });
}

async function isSignedBy(key: KeyObject, { signed, signature }: Signature): Promise<boolean> {
  if (key.asymmetricKeyType === "ed25519") {
    // cosign also signs with Ed25519ph, which node:crypto lacks.
    const { ed25519ph } = await import("@noble/curves/ed25519.js");
    const point = Buffer.from(key.export({ format: "jwk" }).x ?? "", "base64url");
    return (
      verify(null, signed, key, signature) || (signature.length === 64 && ed25519ph.verify(signature, signed, point))
    );
  }
  // cosign has used both SHA-256 and the curve's own hash with the larger curves.
  return ["sha256", "sha384", "sha512"].some((hash) => verify(hash, signed, key, signature));
}

/** cosign 3: Sigstore bundles that refer to the image. */
async function* bundledSignatures(repository: Repository, digest: string): AsyncGenerator<Signature> {
  const referrers = (await repository.referrers(digest)) ?? (await taggedReferrers(repository, digest));
  // Some clients list a referrer under the type of its empty config.
  const candidates = referrers.filter(({ artifactType: type }) => !type || type === EMPTY_TYPE || isBundle(type));
  for (const referrer of candidates.slice(-MAX_SIGNATURES)) {
    const layers = layersOf(await ifUsable(repository.manifest(referrer.digest, referrer.size)));
    const layer = layers.find(({ mediaType }) => isBundle(mediaType));
    const bytes = layer && (await ifUsable(repository.readBlob(layer)));
    if (bytes) yield* signaturesInBundle(bytes);
  }
}

function signaturesInBundle(bytes: Buffer): Signature[] {
  const envelope = parseJson(bundle, bytes)?.dsseEnvelope;
  if (!envelope) return [];
  const { payload, payloadType, signatures } = envelope;
  const signed = Buffer.concat([
    Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `),
    payload,
  ]);
  return (parseJson(statement, payload)?.subject ?? []).flatMap(({ digest }) =>
    signatures.map(({ sig }) => ({ digest: `sha256:${digest.sha256}`, signed, signature: sig })),
  );
}

/** Where a registry has no referrers API, clients keep the list as an index under a tag. */
async function taggedReferrers(repository: Repository, digest: string): Promise<Descriptor[]> {
  const index = await ifUsable(repository.manifest(digest.replace(":", "-")));
  return index && "manifests" in index ? index.manifests : [];
}

/** cosign 1 and 2: the layers of the tag `sha256-HEX.sig`. */
async function* taggedSignatures(repository: Repository, digest: string): AsyncGenerator<Signature> {
  const layers = layersOf(await ifUsable(repository.manifest(`${digest.replace(":", "-")}.sig`)));
  for (const layer of layers.filter(({ mediaType }) => mediaType === SIMPLE_SIGNING_TYPE).slice(-MAX_SIGNATURES)) {
    const signed = await ifUsable(repository.readBlob(layer));
    const claim = signed && parseJson(simpleSigning, signed);
    if (!signed || !claim) continue;
    const signature = Buffer.from(layer.annotations?.[SIGNATURE_ANNOTATION] ?? "", "base64");
    yield { digest: claim.critical.image["docker-manifest-digest"], signed, signature };
  }
}

function isBundle(type: string): boolean {
  return type.startsWith(BUNDLE_TYPE);
}

function layersOf(manifest: Manifest | undefined): Descriptor[] {
  return manifest && "layers" in manifest ? manifest.layers : [];
}

/** One deleted or malformed signature must not hide a good one. */
async function ifUsable<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof Failure && (error.reason === "NotFound" || error.reason === "InvalidSource")) return undefined;
    throw error;
  }
}
