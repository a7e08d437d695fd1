import { FAILSAFE_SCHEMA, Type } from "js-yaml";

const NULL = ["", "~", "null", "Null", "NULL"];
const TRUE = ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"];
const FALSE = ["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"];
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** Every key and plain scalar comes by here, and hardly any is one of these words. */
function isAmong(words: string[], text: string): boolean {
  return text.length <= "false".length && words.includes(text);
}

function mayBeNumber(text: string): boolean {
  return text.charCodeAt(0) <= "9".charCodeAt(0);
}

function integerOf(text: string): number | undefined {
  if (!mayBeNumber(text)) return undefined;
  const [, sign, digits] = INTEGER.exec(text.replaceAll("_", "")) ?? [];
  if (!digits) return undefined;
  const size = Number(digits.replace(/^0(?=\d)/, "0o"));
  if (size > 2 ** (sign ? 63 : 64)) return undefined;
  return sign === "-" ? 0 - size : size;
}

function floatOf(text: string): number | undefined {
  if (!mayBeNumber(text)) return undefined;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const digits = text.replaceAll("_", "");
  // One that overflows, such as the commit 123e4567, stays a string.
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

function scalar(name: string, valueOf: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, {
    kind: "scalar",
    resolve: (text: string | null) => valueOf(text ?? "") !== undefined,
    construct: (text: string | null) => valueOf(text ?? ""),
  });
}

/** Scalars as go-yaml v2 resolves them: YAML 1.1 without timestamps and base 60. Unknown tags are ignored. */
export const GO_YAML_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", (text) => (isAmong(NULL, text) ? null : undefined)),
    scalar("bool", (text) => isAmong(TRUE, text) || (isAmong(FALSE, text) ? false : undefined)),
    scalar("int", integerOf),
    scalar("float", floatOf),
    scalar("merge", (text) => (text === "<<" ? text : undefined)),
  ],
  explicit: [
    scalar("binary", (text) => Buffer.from(text, "base64").toString()),
    ...(["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
  ],
});
