import { createCipheriv } from "node:crypto";

const [KEY, NONCE] = [Buffer.alloc(16), Buffer.alloc(12)];

/**
 * Tells whether a chunk is still what it was when its hash was verified, and so lives only in memory. Every read pays
 * for it, and GMAC is three times as fast as zlib's CRC-32. It guards against accidents alone, so the key is no secret.
 */
export function checkOf(chunk: Uint8Array): number {
  const cipher = createCipheriv("aes-128-gcm", KEY, NONCE).setAAD(chunk);
  cipher.final();
  return cipher.getAuthTag().readUIntLE(0, 6);
}
