import { Base64Bytes, isBase64, LONG_TEXT } from "./base64.ts";
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from "./bytes.ts";
import { type Fields, isFields } from "./fields.ts";
import { byBytes } from "../order.ts";

export class Unwritable extends Error {
  readonly obstacle: "depth" | "size" | "number";

  constructor(obstacle: Unwritable["obstacle"]) {
    super(obstacle);
    this.obstacle = obstacle;
  }
}

// oxlint-disable-next-line no-control-regex
const NEEDS_NO_ESCAPE = /^[^"\\\x00-\x1f\u2028\u2029\ud800-\udfff]*$/;
const DIFFERS_IN_GO = /[\u2028\u2029\ud800-\udfff]/;
const LONE_SURROGATES = /\p{Surrogate}/gu;
/** Less is copied sooner than Node encodes it. */
const SHORT_TEXT = 96;

/** Writes records as catalogd does: compact, keys in byte order, Go's escapes, one a line. */
export class CanonicalWriter {
  #buffer: Buffer;
  #length = 0;
  #end = 0;

  /** Writes over `buffer`, and moves to a larger one when that is full. */
  constructor(buffer: Buffer) {
    this.#buffer = buffer;
  }

  /** Every record so far. */
  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Returns the line that it added. Throws Unwritable, and then adds nothing. */
  write(record: Fields, bounds: { depth: number; bytes: number }): Buffer {
    const start = this.#length;
    this.#end = start + bounds.bytes + 1;
    try {
      this.#value(record, bounds.depth);
      this.#byte(LINE_FEED);
      return this.#buffer.subarray(start, this.#length);
    } catch (error) {
      this.#length = start;
      throw error;
    }
  }

  #value(value: unknown, levels: number): void {
    if (typeof value === "string") this.#string(value);
    else if (typeof value === "number") this.#text(numberOf(value));
    else if (typeof value === "boolean" || value === null) this.#text(String(value));
    else if (value instanceof Base64Bytes) this.#base64(value);
    else if (levels === 0) throw new Unwritable("depth");
    else if (isFields(value)) this.#object(value, levels - 1);
    else if (Array.isArray(value)) this.#array(value, levels - 1);
  }

  #string(text: string): void {
    if (text.length <= SHORT_TEXT && this.#plain(text)) return;
    this.#text(text.length >= LONG_TEXT && isBase64(text) ? `"${text}"` : stringOf(text));
  }

  /** Writes nothing, and gives false, unless the text is ASCII that needs no escape. */
  #plain(text: string): boolean {
    const buffer = this.#reserve(text.length + 2);
    let end = this.#length;
    buffer[end++] = QUOTE;
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit < 0x20 || unit > 0x7f || unit === QUOTE || unit === BACKSLASH) return false;
      buffer[end++] = unit;
    }
    buffer[end++] = QUOTE;
    this.#length = end;
    return true;
  }

  #base64({ bytes }: Base64Bytes): void {
    this.#byte(QUOTE);
    this.#length += bytes.copy(this.#reserve(bytes.length), this.#length);
    this.#byte(QUOTE);
  }

  #array(items: unknown[], levels: number): void {
    let before = OPEN_BRACKET;
    for (const item of items) {
      this.#byte(before);
      this.#value(item, levels);
      before = COMMA;
    }
    if (before !== COMMA) this.#byte(before);
    this.#byte(CLOSE_BRACKET);
  }

  #object(given: Fields, levels: number): void {
    const fields = withValidKeys(given);
    const keys = Object.keys(fields);
    let before = OPEN_BRACE;
    for (const key of isSorted(keys) ? keys : keys.sort(byBytes)) {
      this.#byte(before);
      this.#string(key);
      this.#byte(COLON);
      this.#value(fields[key], levels);
      before = COMMA;
    }
    if (before !== COMMA) this.#byte(before);
    this.#byte(CLOSE_BRACE);
  }

  #byte(byte: number): void {
    this.#reserve(1)[this.#length++] = byte;
  }

  #text(text: string): void {
    this.#length += this.#reserve(Buffer.byteLength(text)).write(text, this.#length);
  }

  #reserve(bytes: number): Buffer {
    const length = this.#length + bytes;
    if (length > this.#end) throw new Unwritable("size");
    if (length > this.#buffer.length) {
      const written = this.bytes;
      this.#buffer = Buffer.allocUnsafeSlow(2 * length);
      written.copy(this.#buffer);
    }
    return this.#buffer;
  }
}

/** Sorting copies a list even when it is in order, as most are. */
function isSorted(keys: string[]): boolean {
  for (let at = 1; at < keys.length; at++) if (byBytes(keys[at - 1] ?? "", keys[at] ?? "") > 0) return false;
  return true;
}

/** A small value as it stands in a record that the writer has taken. */
export function canonicalJson(value: unknown): string {
  if (typeof value === "string") return stringOf(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isFields(value)) return typeof value === "number" ? numberOf(value) : JSON.stringify(value ?? null);
  const fields = withValidKeys(value);
  const keys = Object.keys(fields).sort(byBytes);
  return `{${keys.map((key) => `${stringOf(key)}:${canonicalJson(fields[key])}`).join(",")}}`;
}

/** Go reads half a surrogate pair as U+FFFD. */
export function wellFormed(text: string): string {
  return DIFFERS_IN_GO.test(text) ? text.replace(LONE_SURROGATES, "\ufffd") : text;
}

function withValidKeys(fields: Fields): Fields {
  if (!Object.keys(fields).some((key) => DIFFERS_IN_GO.test(key))) return fields;
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [wellFormed(key), value]));
}

function stringOf(text: string): string {
  if (NEEDS_NO_ESCAPE.test(text)) return `"${text}"`;
  if (!DIFFERS_IN_GO.test(text)) return JSON.stringify(text);
  return JSON.stringify(wellFormed(text)).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

function numberOf(value: number): string {
  if (!Number.isFinite(value)) throw new Unwritable("number");
  return Object.is(value, -0) ? "-0" : String(value);
}
