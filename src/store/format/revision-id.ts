import type { Hash } from "node:crypto";
import type { Catalog } from "../../api/catalog.ts";

const NAME = /^([\w-]{1,64})\.([0-9a-f]{64})\.([0-9a-f]{32})$/;

/** Names a stored revision. The key is part of it because findings name files, which the digest does not cover. */
export interface RevisionId {
  catalogUid: string;
  digest: string;
  key: string;
}

export function idOf({ metadata }: Catalog, { digest, key }: Omit<RevisionId, "catalogUid">): RevisionId {
  return { catalogUid: metadata.uid, digest, key };
}

export function digestOf(hash: Hash): string {
  return `sha256:${hash.digest("hex")}`;
}

/** One string for a revision: its name on disk, and between replicas. */
export function nameOf({ catalogUid, digest, key }: RevisionId): string {
  return `${catalogUid}.${digest.slice("sha256:".length)}.${key}`;
}

export function parseName(name: string): RevisionId | undefined {
  const [, catalogUid, hex, key] = NAME.exec(name) ?? [];
  return catalogUid && hex && key ? { catalogUid, digest: `sha256:${hex}`, key } : undefined;
}
