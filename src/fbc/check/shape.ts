import { type Base64, Base64Bytes, isBase64 } from "../read/base64.ts";
import { kindOf } from "../read/record.ts";
import { fieldOf, isFields } from "../read/fields.ts";
import { clip, printable } from "../../runtime/wording.ts";

/**
 * Reads a value as Go reads JSON into a type: null or absent gives the zero value, fields match in any case, and
 * unknown ones are ignored. A wrong type is noted in `faults` and read as absent, so that checking goes on.
 */
export type Shape<T> = (value: unknown, path: string, faults: string[]) => T;

function mismatch(value: unknown, path: string, wanted: string, faults: string[]): void {
  if (value === undefined || value === null) return;
  const fix = wanted === "text" && typeof value !== "object" ? "; put it in quotes" : "";
  faults.push(`${path} must be ${wanted} but is ${kindOf(value)}${fix}`);
}

function scalar<T>(wanted: string, zero: T, accepts: (value: unknown) => value is T): Shape<T> {
  return (value, path, faults) => {
    if (accepts(value)) return value;
    mismatch(value, path, wanted, faults);
    return zero;
  };
}

export const text = scalar("text", "", (value) => typeof value === "string");
export const flag = scalar("true or false", false, (value) => typeof value === "boolean");
export const integer = scalar("a whole number", 0, (value): value is number => Number.isInteger(value));
export const anything: Shape<unknown> = (value) => value;

export const base64: Shape<string> = (value, path, faults) => {
  // Go also takes the bytes as a list of numbers.
  if (
    Array.isArray(value) &&
    value.every((byte) => byte === null || (Number.isInteger(byte) && byte >= 0 && byte < 256))
  ) {
    return Buffer.from(value).toString("base64");
  }
  const written = text(value, path, faults);
  if (isBase64(written) || isBase64(written.replace(/[\r\n]/g, ""))) return written;
  faults.push(`${path} must be base64 with padding`);
  return "";
};

/** The `data` of an embedded object, which the reader may have left as bytes. */
export function orBytes(shape: Shape<string>): Shape<Base64> {
  return (value, path, faults) => (value instanceof Base64Bytes ? value : shape(value, path, faults));
}

export function listOf<T>(item: Shape<T>): Shape<T[]> {
  return (value, path, faults) => {
    if (Array.isArray(value)) return value.map((each, index) => item(each, `${path}[${index}]`, faults));
    mismatch(value, path, "a list", faults);
    return [];
  };
}

export const textByKey: Shape<void> = (value, path, faults) => {
  if (!isFields(value)) return mismatch(value, path, "a mapping", faults);
  for (const [key, each] of Object.entries(value)) {
    if (typeof each !== "string") text(each, `${path}.${printable(clip(key, 100))}`, faults);
  }
};

export function struct<T>(shapes: { [Name in keyof T]: Shape<T[Name]> }): Shape<T> {
  const members = Object.entries<Shape<unknown>>(shapes);
  return (value, path, faults) => {
    if (!isFields(value)) mismatch(value, path, "a mapping", faults);
    const result: Record<string, unknown> = {};
    for (const [name, shape] of members) {
      result[name] = shape(isFields(value) ? fieldOf(value, name) : undefined, path ? `${path}.${name}` : name, faults);
    }
    return result as T;
  };
}
