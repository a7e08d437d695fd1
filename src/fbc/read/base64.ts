/** From this length on, text is worth testing for base64 before a slower, general treatment. */
export const LONG_TEXT = 1024;

const SLICE_CHARACTERS = 65536;
/** Only ever written to: what counts is how many bytes the decoder makes. */
const SINK = Buffer.allocUnsafeSlow(SLICE_CHARACTERS);
/** V8 knows without looking that a string of one-byte characters has no match. */
const WIDE = /[\u0100-\uffff]/;

/**
 * Whether text is padded base64 and nothing else.
 * Node's decoder goes through it forty times as fast as a regular expression.
 */
export function isBase64(text: string): boolean {
  // The decoder also takes the URL alphabet, and the low byte of a wide character.
  if (text.length % 4 !== 0 || text.includes("-") || text.includes("_")) return false;
  if (WIDE.test(text)) return false;
  const padding = text.endsWith("==") ? 2 : Number(text.endsWith("="));
  const digits = text.length - padding;
  let decoded = 0;
  for (let at = 0; at < digits; at += SLICE_CHARACTERS) {
    decoded += SINK.write(text.slice(at, at + SLICE_CHARACTERS), "base64");
  }
  // It skips or stops at any other character, and the result is then too short.
  return decoded === (text.length / 4) * 3 - padding;
}

/** Base64 as a string, or as the bytes that were read. */
export type Base64 = string | Base64Bytes;

/** Padded base64 that stands for a string in a record. It is valid only while its document is. */
export class Base64Bytes {
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** As a string's. */
  slice(start?: number, end?: number): string {
    return this.bytes.toString("latin1", start, end);
  }

  toJSON(): string {
    return this.slice();
  }
}

/** 1 for each two bytes that are both digits. */
const PAIRS = new Uint8Array(2 ** 16);
const DIGITS = Buffer.from("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
for (const first of DIGITS) for (const second of DIGITS) PAIRS[(first << 8) | second] = 1;

/** Where the longest padded base64 ends that begins at `start`. */
export function base64End(bytes: Buffer, start: number): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = start;
  for (const last = bytes.length - 4; at <= last; at += 4) {
    const group = view.getInt32(at, true);
    if (PAIRS[group & 0xffff] !== 1 || PAIRS[group >>> 16] !== 1) break;
  }
  return isBase64(bytes.toString("latin1", at, at + 4)) && at + 4 <= bytes.length ? at + 4 : at;
}
