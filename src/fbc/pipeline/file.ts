import type { Refusal } from "../read/refusal.ts";
import type { Run } from "./runs.ts";

/** What became of a file's content. Links share it. */
export interface ParsedFile {
  runs: Run[];
  /** Raised only if the file turns out to be part of the catalog. */
  refusal?: Refusal;
  /** Kept of a file that may be an `.indexignore` or the target of one. */
  text?: string;
}

/** Parts of a file are read in any order; the earliest fault is the one to tell. */
export function holdRefusal(file: ParsedFile, refusal: Refusal): void {
  if (!file.refusal || (refusal.line ?? 0) < (file.refusal.line ?? 0)) file.refusal = refusal;
}

export function refusedFile(message: string): ParsedFile {
  return { runs: [], refusal: { reason: "UnreadableCatalog", message } };
}
