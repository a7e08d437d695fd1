import { type Limits, maxValuesOf } from "../limits.ts";
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from "./bytes.ts";
import { OR_IGNORE, pastLimit, Refused, tooManyValues } from "./refusal.ts";
import type { Cutter, Document, TextWindow } from "./text-window.ts";

/** So many are looked through sooner than `indexOf` is called. */
const SHORT_STRING_BYTES = 48;
/** After this many records, opm no longer tries the rest of a file as YAML. */
const RECORDS_THAT_PROVE_JSON = 2;

type Place = "outside" | "arrayStart" | "afterItem" | "afterComma";

/** Where each character that may stand between records leads. */
const GRAMMAR: Record<Place, { expected: string; next: Record<string, Place> }> = {
  outside: { expected: "a record", next: { "{": "outside", "[": "arrayStart" } },
  arrayStart: { expected: "a record", next: { "{": "afterItem", "]": "outside" } },
  afterItem: { expected: '"," or "]"', next: { ",": "afterComma", "]": "outside" } },
  afterComma: { expected: "a record after the comma", next: { "{": "afterItem" } },
};

/** Cuts objects that are laid end to end, or are the items of an array, by matching their braces. */
export class JsonCutter implements Cutter {
  readonly #limits: Limits;
  #place: Place = "outside";
  #blank = 0;
  #unproven = RECORDS_THAT_PROVE_JSON;
  /** How far into the current record the search for its end has come; 0 between records. */
  #scanned = 0;
  #depth = 0;
  #values = 0;
  #inString = false;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  next(window: TextWindow, last: boolean): Document | "notJson" | undefined {
    if (this.#scanned === 0) {
      const found = this.#skipToRecord(window, last);
      if (found !== "record") return found;
    }
    const length = this.#findEnd(window.bytes) ?? (last ? window.bytes.length : 0);
    if (this.#values > maxValuesOf(this.#limits)) throw tooManyValues(window.line, this.#limits);
    if (length === 0) return undefined;
    // JSON.parse has no limit of its own, and each level costs it fifty times the byte that opens it.
    if (this.#depth > this.#limits.depth) {
      if (this.#unproven > 0) return "notJson";
      throw pastLimit(window.line, "depth", this.#limits);
    }
    if (this.#unproven > 0 && !isJson(window.bytes.subarray(0, length))) return "notJson";
    this.#unproven--;
    this.#scanned = 0;
    this.#values = 0;
    this.#inString = false;
    return { format: "json", line: window.line, bytes: window.take(length) };
  }

  #skipToRecord(window: TextWindow, last: boolean): "record" | "notJson" | undefined {
    for (;;) {
      this.#blank = skipBlanks(window.bytes, this.#blank);
      const byte = window.bytes[this.#blank];
      const mayBeCutMark = byte === 0xef && window.bytes.length < this.#blank + 3;
      if (!last && (byte === undefined || mayBeCutMark)) return undefined;
      if (byte === undefined && this.#place === "outside") return undefined;
      const { expected, next } = GRAMMAR[this.#place];
      const place = next[String.fromCharCode(byte ?? 0)];
      // The blanks stay, because YAML needs the first line's indentation.
      if (!place && this.#unproven > 0) return "notJson";
      window.take(this.#blank);
      this.#blank = 0;
      if (!place) throw new Refused(window.line, `invalid JSON: expected ${expected}; correct it, ${OR_IGNORE}`);
      this.#place = place;
      if (byte === OPEN_BRACE) return "record";
      this.#unproven = 0;
      window.take(1);
    }
  }

  /** Stops early where the nesting is too deep. */
  #findEnd(bytes: Buffer): number | undefined {
    const { length } = bytes;
    let at = this.#inString ? closingQuote(bytes, this.#scanned) + 1 : this.#scanned;
    for (; at < length; at++) {
      const byte = bytes[at];
      if (byte === SPACE) continue;
      if (byte === QUOTE) at = closingQuote(bytes, at + 1);
      else if (byte === COMMA) this.#values++;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        this.#values++;
        if (++this.#depth > this.#limits.depth) return at + 1;
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.#depth === 0) return at + 1;
    }
    this.#inString = at > length;
    this.#scanned = length;
    return undefined;
  }
}

/** The length of the bytes, if the string does not end in them. */
function closingQuote(bytes: Buffer, from: number): number {
  for (let at = from; ; at++) {
    const near = Math.min(at + SHORT_STRING_BYTES, bytes.length);
    while (at < near && bytes[at] !== QUOTE) at++;
    if (at === near) at = bytes.indexOf(QUOTE, near);
    if (at < 0) return bytes.length;
    if (!isEscaped(bytes, at)) return at;
  }
}

/** Skips white space, and the byte-order marks that joining files leaves among it. */
function skipBlanks(bytes: Buffer, from: number): number {
  for (let at = from; ; ) {
    if (bytes[at] === SPACE || bytes[at] === LINE_FEED || bytes[at] === TAB) at++;
    else if (bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf) at += 3;
    else return at;
  }
}

function isEscaped(bytes: Buffer, quote: number): boolean {
  let backslashes = 0;
  while (bytes[quote - backslashes - 1] === BACKSLASH) backslashes++;
  return backslashes % 2 === 1;
}

function isJson(bytes: Buffer): boolean {
  try {
    JSON.parse(bytes.toString("latin1"));
    return true;
  } catch {
    return false;
  }
}
