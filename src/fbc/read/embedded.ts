// Most of a real catalog's bytes are the base64 of embedded objects. They go round the parsers, and never become strings.
import { randomUUID } from "node:crypto";
import { Base64Bytes, base64End, LONG_TEXT } from "./base64.ts";
import { LINE_FEED, QUOTE, SPACE } from "./bytes.ts";
import { isFields } from "./fields.ts";
import type { Document } from "./text-window.ts";

/** No input can spell it. */
const MARKER = `x${randomUUID().slice(-12)}x`;

/** The byte before the key is tested apart, since a search for so common a byte is slow. */
const FORMS = {
  json: { before: QUOTE, key: Buffer.from('data":'), openings: [' "', '"'], closing: QUOTE },
  yaml: { before: SPACE, key: Buffer.from("data: "), openings: [""], closing: LINE_FEED },
};

/** A document with a short marker in place of each long `data` in base64, and those by their markers. */
export function withoutEmbedded({
  format,
  bytes,
}: Document): { bytes: Buffer; embedded: Map<string, Base64Bytes> } | undefined {
  const { before, key, openings, closing } = FORMS[format];
  const embedded = new Map<string, Base64Bytes>();
  const kept: Buffer[] = [];
  let copied = 0;
  for (let at = bytes.indexOf(key); at >= 0; at = bytes.indexOf(key, at)) {
    const isKey = bytes[at - 1] === before;
    at += key.length;
    if (!isKey) continue;
    const after = bytes.toString("latin1", at, at + 3);
    // In YAML, what starts with a letter cannot be a number.
    const opening = openings.find((each) => after.startsWith(each) && /[A-Za-z]/.test(after.charAt(each.length)));
    if (opening === undefined) continue;
    const start = at + opening.length;
    at = base64End(bytes, start);
    if (at - start < LONG_TEXT || bytes[at] !== closing) continue;
    const marker = MARKER + embedded.size;
    embedded.set(marker, new Base64Bytes(bytes.subarray(start, at)));
    kept.push(bytes.subarray(copied, start), Buffer.from(marker));
    copied = at;
  }
  return embedded.size === 0 ? undefined : { bytes: Buffer.concat([...kept, bytes.subarray(copied)]), embedded };
}

/** Puts them back. Gives false unless each marker was the whole `data` of an `olm.bundle.object`. */
export function restoreEmbedded(record: unknown, embedded: ReadonlyMap<unknown, Base64Bytes>): boolean {
  let restored = 0;
  for (const property of isFields(record) && Array.isArray(record.properties) ? record.properties : []) {
    if (!isFields(property) || property.type !== "olm.bundle.object" || !isFields(property.value)) continue;
    const data = embedded.get(property.value.data);
    if (!data) continue;
    property.value.data = data;
    restored++;
  }
  return restored === embedded.size;
}
