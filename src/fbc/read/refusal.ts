import { describeExcess, LIMIT_FLAGS, type Limits, maxValuesOf } from "../limits.ts";

/** Why a file cannot be read. It is plain data, to cross threads and to be held until the file is known to count. */
export interface Refusal {
  reason: "UnreadableCatalog" | "LimitExceeded";
  message: string;
  line?: number;
}

export const OR_IGNORE = "or list the file in .indexignore if it is not part of the catalog";

export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(line: number | undefined, message: string, reason: Refusal["reason"] = "UnreadableCatalog") {
    super(message);
    this.refusal = { reason, message, line };
  }
}

export function pastLimit(line: number, limit: keyof Limits, limits: Limits): Refused {
  return new Refused(line, describeExcess(limit, limits), "LimitExceeded");
}

export function tooManyValues(line: number, limits: Limits): Refused {
  const fix = `split it or, if that is intended, raise ${LIMIT_FLAGS.recordBytes}, which allows one for every 64 bytes`;
  return new Refused(line, `the record has more than ${maxValuesOf(limits)} values; ${fix}`, "LimitExceeded");
}

/** Any other error is thrown again. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refused) return error.refusal;
  throw error;
}

/** The line of a position in text that starts at `firstLine`. */
export function lineAt(text: string, position: number, firstLine: number): number {
  let line = firstLine;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
