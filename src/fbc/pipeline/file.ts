import type { Run } from "./batch.ts";
import type { Refusal } from "../read/refusal.ts";
import type { Extent } from "../../runtime/spool.ts";

/** What became of one run: its canonical records, notes and chunks, by their place in the spool. */
export interface Segment extends Extent {
  notesOffset: number;
  notesLength: number;
  packedOffset: number;
  /** The run's first line in its file. */
  line: number;
  /** A hash of all that its notes depend on. */
  key: string | undefined;
  /** Set while the notes are an earlier Job's, and there are no records or chunks. */
  unparsed: { text: Extent; run: Run } | undefined;
}

/** What became of one file. */
export interface Piece {
  segments: Segment[];
  /** Raised only if the file turns out to be part of the catalog. */
  refusal?: Refusal;
  /** Kept of a file that may be an `.indexignore` or the target of one. */
  text?: string;
}

/** Parts of a file are read in any order; the earliest fault is the one to tell. */
export function holdRefusal(piece: Piece, refusal: Refusal): void {
  if (!piece.refusal || (refusal.line ?? 0) < (piece.refusal.line ?? 0)) piece.refusal = refusal;
}

export function refusedPiece(message: string): Piece {
  return { segments: [], refusal: { reason: "UnreadableCatalog", message } };
}
