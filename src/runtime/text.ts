import { TextDecoder } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

export const SAVE_AS_UTF8 = "this is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8";

/** The one rule about encodings: UTF-8, unless a file starts with another's byte-order mark. */
export function decoderFor(head: Uint8Array): TextDecoder {
  return new TextDecoder(getBOMEncoding(head) ?? "utf-8", { fatal: true });
}

/** A whole file, without its byte-order mark. Undefined if it is no text, which UTF-16 with no mark shows by its zeros. */
export function textOf(bytes: Uint8Array): string | undefined {
  try {
    const text = decoderFor(bytes).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export function textOfFile(name: string, bytes: Uint8Array): string {
  const text = textOf(bytes);
  if (text === undefined) throw new Error(`${name}: ${SAVE_AS_UTF8}`);
  return text;
}
