/** From this length on, text is worth testing for base64 before a slower, general treatment. */
export const LONG_TEXT = 1024;

const SLICE_CHARACTERS = 65536;
/** Only ever written to: what counts is how many bytes the decoder makes. */
const SINK = Buffer.allocUnsafeSlow(SLICE_CHARACTERS);
/** V8 knows without looking that a string of one-byte characters has no match. */
const WIDE = /[\u0100-\uffff]/;

/**
 * Whether text is padded base64 and nothing else. Most of a real catalog's bytes are embedded manifests of that form,
 * and Node's decoder goes through them forty times as fast as a regular expression.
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
