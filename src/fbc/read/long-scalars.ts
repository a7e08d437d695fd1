import { isBase64, LONG_TEXT } from "./base64.ts";

const BEFORE = " data: ";
const MARKER = "LongScalarNumber";

/**
 * Puts a short marker in place of each long `data: BASE64`, which halves the time to parse a real catalog.
 * Only a parse can tell whether a marker is a scalar of its own, so the caller must see each come back whole.
 */
export function withoutLongScalars(text: string): { text: string; scalars: Map<string, string> } | undefined {
  const scalars = new Map<string, string>();
  const kept: string[] = [];
  let copied = 0;
  for (let at = text.indexOf(BEFORE); at >= 0; at = text.indexOf(BEFORE, at)) {
    const start = at + BEFORE.length;
    at = text.indexOf("\n", start);
    if (at < 0) break;
    const scalar = text.slice(start, at);
    // What starts with a letter cannot be a number.
    if (scalar.length < LONG_TEXT || !/^[A-Za-z]/.test(scalar) || !isBase64(scalar)) continue;
    const marker = MARKER + scalars.size;
    scalars.set(marker, scalar);
    kept.push(text.slice(copied, start), marker);
    copied = at;
  }
  if (scalars.size === 0) return undefined;
  const shortened = kept.join("") + text.slice(copied);
  return shortened.split(MARKER).length === scalars.size + 1 ? { text: shortened, scalars } : undefined;
}
