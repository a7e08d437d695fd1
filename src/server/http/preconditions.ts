import type { IncomingHttpHeaders } from "node:http";
import parseRange from "range-parser";
import type { ByteRange } from "../../store/format/range.ts";
import { HttpError } from "./http-error.ts";

export interface Validators {
  etag: string;
  /** In whole seconds. Ambiguous when other content had the same date, which then proves nothing. */
  modified?: { ms: number; text: string; ambiguous: boolean };
}

/** Evaluates preconditions in the order of RFC 9110, section 13.2.2. Throws a 412 when one fails. */
export function isNotModified(headers: IncomingHttpHeaders, { etag, modified }: Validators): boolean {
  const match = headers["if-match"];
  const changed =
    match === undefined
      ? modified !== undefined && modified.ms > dateOf(headers["if-unmodified-since"])
      : !tagsOf(match).some((tag) => tag === "*" || (tag === etag && isStrong(tag)));
  if (changed) throw new HttpError(412, "the content is not the version that the request's precondition names");

  const noneMatch = headers["if-none-match"];
  if (noneMatch !== undefined) return tagsOf(noneMatch).some((tag) => tag === "*" || opaque(tag) === opaque(etag));
  if (!modified) return false;
  const since = dateOf(headers["if-modified-since"]);
  return modified.ambiguous ? modified.ms < since : modified.ms <= since;
}

/** The one range to send. Undefined means everything, which is also a lawful answer to a request for several. */
export function requestedRange(
  headers: IncomingHttpHeaders,
  size: number,
  validators: Validators,
): ByteRange | undefined {
  if (!headers.range || !/^bytes=/i.test(headers.range) || !isCurrent(headers["if-range"], validators))
    return undefined;
  // The parser refuses a suffix that is longer than the content, which RFC 9110 takes to mean all of it.
  const header = headers.range.replace(/(?<=[=,] *)-(\d+)/g, (_, length) => `-${Math.min(Number(length), size)}`);
  const ranges = parseRange(size, header, { combine: true });
  if (ranges === -1) {
    throw new HttpError(416, `the range is outside the ${size} bytes of the content`, {
      "content-range": `bytes */${size}`,
    });
  }
  const only = ranges !== -2 && ranges.length === 1 ? ranges[0] : undefined;
  return only && { offset: only.start, length: only.end - only.start + 1 };
}

function isCurrent(ifRange: string | string[] | undefined, { etag, modified }: Validators): boolean {
  if (ifRange === undefined || (ifRange === etag && isStrong(etag))) return true;
  return modified !== undefined && !modified.ambiguous && modified.ms === dateOf(String(ifRange));
}

/** NaN, which fails every comparison, for what is absent or not an HTTP date. */
function dateOf(header: string | undefined): number {
  if (!header || !/^[A-Z][a-z]{2,8},? .*\d\d:\d\d:\d\d/.test(header)) return Number.NaN;
  return Date.parse(header.endsWith("GMT") ? header : `${header} GMT`);
}

function tagsOf(header: string): string[] {
  return header.split(",").map((tag) => tag.trim());
}

function isStrong(tag: string): boolean {
  return !tag.startsWith("W/");
}

function opaque(tag: string): string {
  return isStrong(tag) ? tag : tag.slice(2);
}
