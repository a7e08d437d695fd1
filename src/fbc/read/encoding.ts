import { isAscii, isUtf8 } from "node:buffer";
import type { TextDecoder } from "node:util";
import { decoderFor, SAVE_AS_UTF8 } from "../../runtime/text.ts";
import { CARRIAGE_RETURN, LINE_FEED } from "./bytes.ts";
import { OR_IGNORE, Refused } from "./refusal.ts";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** Turns a file as an editor saved it into UTF-8 with no byte-order mark and with LF between lines. */
export class TextNormaliser {
  /** The file's first bytes, until they are enough to tell its encoding. */
  #head: Buffer | undefined = Buffer.alloc(0);
  /** Absent for UTF-8, which is checked a record at a time, on the parsers' threads. */
  #decoder: TextDecoder | undefined;
  #afterCarriageReturn = false;

  push(chunk: Uint8Array, last: boolean): Buffer {
    let bytes: Buffer = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    if (this.#head) {
      if (this.#head.length > 0) bytes = Buffer.concat([this.#head, bytes]);
      this.#head = last || bytes.length >= BYTE_ORDER_MARK.length ? undefined : bytes;
      if (this.#head) return Buffer.alloc(0);
      const decoder = decoderFor(bytes);
      if (decoder.encoding !== "utf-8") this.#decoder = decoder;
      else if (BYTE_ORDER_MARK.equals(bytes.subarray(0, 3))) bytes = bytes.subarray(3);
    }
    return this.#withLineFeeds(this.#decoder ? toUtf8(this.#decoder, bytes, last) : bytes);
  }

  #withLineFeeds(bytes: Buffer): Buffer {
    if (bytes.length === 0) return bytes;
    const rest = this.#afterCarriageReturn && bytes[0] === LINE_FEED ? bytes.subarray(1) : bytes;
    this.#afterCarriageReturn = bytes.at(-1) === CARRIAGE_RETURN;
    if (!rest.includes(CARRIAGE_RETURN)) return rest;
    return Buffer.from(rest.toString("latin1").replace(/\r\n?/g, "\n"), "latin1");
  }
}

function toUtf8(decoder: TextDecoder, bytes: Buffer, last: boolean): Buffer {
  try {
    return Buffer.from(decoder.decode(bytes, { stream: !last }));
  } catch {
    throw notText(undefined);
  }
}

/** Refuses bytes that are not UTF-8, rather than guess at their encoding. */
export function decode(bytes: Buffer, firstLine: number): string {
  if (isAscii(bytes)) return bytes.toString("latin1");
  if (isUtf8(bytes)) return bytes.toString("utf8");
  const lines = bytes.toString("latin1").split("\n");
  throw notText(firstLine + lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1"))));
}

export function notText(line: number | undefined): Refused {
  return new Refused(line, `${SAVE_AS_UTF8}, ${OR_IGNORE}`);
}
