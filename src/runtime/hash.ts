import { createHash } from "node:crypto";
import { stableJson } from "./stable-json.ts";

export { stableJson };

/** 32 hexadecimal digits. */
export function hashOf(...parts: unknown[]): string {
  return createHash("sha256").update(stableJson(parts)).digest("hex").slice(0, 32);
}

/** A number from 0 up to 1 that depends only on the seed. */
export function fractionOf(...seed: unknown[]): number {
  return Number.parseInt(hashOf(...seed).slice(0, 8), 16) / 2 ** 32;
}
