import { createHash } from "node:crypto";

/** Tells records and lists apart in a graph, in 20 characters. */
export function hashOf(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest().toString("base64url", 0, 15);
}
