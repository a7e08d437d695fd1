import { isBase64, LONG_TEXT } from "./base64.ts";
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
/** Text is encoded once this much has gathered, so that one wide character does not widen a whole record. */
const PENDING_CHARACTERS = 8192;

/** Writes records as catalogd does: compact, keys in byte order, Go's escapes, one a line. */
export class CanonicalWriter {
  #buffer: Buffer;
  #length = 0;
  #pending = "";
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
      this.#pending += "\n";
      this.#flush();
      return this.#buffer.subarray(start, this.#length);
    } catch (error) {
      this.#length = start;
      this.#pending = "";
      throw error;
    }
  }

  #value(value: unknown, levels: number): void {
    if (typeof value === "string") this.#string(value);
    else if (typeof value === "number") this.#pending += numberOf(value);
    else if (typeof value === "boolean") this.#pending += String(value);
    else if (value === null) this.#pending += "null";
    else if (levels === 0) throw new Unwritable("depth");
    else if (isFields(value)) this.#object(value, levels - 1);
    else if (Array.isArray(value)) this.#array(value, levels - 1);
    if (this.#pending.length >= PENDING_CHARACTERS) this.#flush();
  }

  #string(text: string): void {
    if (text.length < LONG_TEXT || !isBase64(text)) {
      this.#pending += stringOf(text);
      return;
    }
    this.#pending += '"';
    this.#flush();
    this.#append(text, text.length, "latin1");
    this.#pending = '"';
  }

  #array(items: unknown[], levels: number): void {
    let before = "[";
    for (const item of items) {
      this.#pending += before;
      this.#value(item, levels);
      before = ",";
    }
    this.#pending += items.length === 0 ? "[]" : "]";
  }

  #object(given: Fields, levels: number): void {
    const fields = withValidKeys(given);
    let before = "{";
    for (const key of Object.keys(fields).sort(byBytes)) {
      this.#pending += `${before}${stringOf(key)}:`;
      this.#value(fields[key], levels);
      before = ",";
    }
    this.#pending += before === "{" ? "{}" : "}";
  }

  #flush(): void {
    this.#append(this.#pending, Buffer.byteLength(this.#pending), "utf8");
    this.#pending = "";
  }

  #append(text: string, bytes: number, encoding: BufferEncoding): void {
    const length = this.#length + bytes;
    if (length > this.#end) throw new Unwritable("size");
    if (length > this.#buffer.length) {
      const written = this.bytes;
      this.#buffer = Buffer.allocUnsafeSlow(2 * length);
      written.copy(this.#buffer);
    }
    this.#length += this.#buffer.write(text, this.#length, encoding);
  }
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
