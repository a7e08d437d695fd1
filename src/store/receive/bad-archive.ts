import type { RevisionId } from "../format/revision-id.ts";

/** An archive that is at fault itself, unlike one that the disk had no room for. */
export class BadArchive extends Error {
  readonly fault: "malformed" | "mismatch" | "oversized";

  constructor(fault: BadArchive["fault"], message: string) {
    super(message);
    this.fault = fault;
  }
}

export function oversized(maxBytes: number): BadArchive {
  return new BadArchive("oversized", `the revision is larger than the limit of ${maxBytes} bytes`);
}

/** For a delivery that must be of this revision. */
export function acceptOnly(id: RevisionId): (digest: string) => RevisionId {
  return (digest) => {
    if (digest !== id.digest) throw new BadArchive("mismatch", "it has other records than the revision");
    return id;
  };
}

/** A manifest names chunks that this store lacks. The sender should repeat it, with those. */
export class MissingChunks extends Error {
  readonly ids: string[];

  constructor(ids: string[]) {
    super(`${ids.length} of its chunks are not here`);
    this.ids = ids;
  }
}
