import { createHash } from "node:crypto";

/** What an earlier unpack worked out, as JSON under a hash of all that it depends on. */
export interface Cache {
  /** Changes with the code that works it out. */
  version: string;
  known: ReadonlyMap<string, string>;
}

export function cacheKey({ version }: Cache, ...parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256").update(JSON.stringify(version));
  for (const part of parts) hash.update(part);
  return hash.digest().toString("base64url", 0, 18);
}
