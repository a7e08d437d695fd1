import { createHash, createPublicKey, type KeyObject } from "node:crypto";
import { Failure } from "../../../api/failure.ts";
import type { ImageSource } from "../../../api/sources/image.ts";
import type { VerificationKey } from "../../../registry/cosign.ts";
import { type Context, describeReference, type ObjectReference } from "../../unpacker.ts";

const KEY = "cosign.pub";
const KEY_TYPES = new Set(["ec", "rsa", "ed25519"]);

export interface PublicKey extends VerificationKey {
  /** Of its DER form, so that white space in the Secret does not count. */
  digest: string;
}

export function publicKeyReferences({ verify }: Pick<ImageSource, "verify">): ObjectReference[] {
  return verify ? [{ kind: "Secret", name: verify.publicKeySecret }] : [];
}

/** Undefined only when the source asks for no verification. */
export async function readPublicKey(
  source: Pick<ImageSource, "verify">,
  context: Context,
): Promise<PublicKey | undefined> {
  const [reference] = publicKeyReferences(source);
  if (!reference) return undefined;
  const data = await context.read(reference);
  const key = parseKey(data?.get(KEY));
  if (!key) {
    const problem = data ? `has no ECDSA, RSA or Ed25519 public key in PEM under ${KEY}` : "does not exist";
    const message = `no image can be verified, because ${describeReference(reference)} ${problem}; put the signer's ${KEY} in it`;
    throw new Failure("SignatureRejected", message, { retry: "onChange" });
  }
  const hash = createHash("sha256").update(key.export({ type: "spki", format: "der" }));
  return { key, source: describeReference(reference), digest: `sha256:${hash.digest("hex")}` };
}

function parseKey(pem: Buffer | undefined): KeyObject | undefined {
  if (!pem?.includes("PUBLIC KEY-----")) return undefined;
  try {
    const key = createPublicKey(pem);
    return KEY_TYPES.has(key.asymmetricKeyType ?? "") ? key : undefined;
  } catch {
    return undefined;
  }
}
