import { createHash } from "node:crypto";

/** JSON that does not depend on the order of keys, which the API server changes. */
export function stableJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** 32 hexadecimal digits. */
export function hashOf(...parts: unknown[]): string {
  return createHash("sha256").update(stableJson(parts)).digest("hex").slice(0, 32);
}

/** A number from 0 up to 1 that depends only on the seed. */
export function fractionOf(...seed: unknown[]): number {
  return Number.parseInt(hashOf(...seed).slice(0, 8), 16) / 2 ** 32;
}
