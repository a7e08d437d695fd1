import { TextDecoder } from "node:util";

/**
 * The one rule about encodings. A file is UTF-16 if it starts with that byte-order mark, as PowerShell's `>` writes it,
 * or with an ASCII character beside a zero. No library tells the second from UTF-8.
 */
export function encodingOf([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? "utf-16be" : "utf-8";
}

/** A whole file that a person saved, without its byte-order mark. */
export function textOf(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}
