// The objects of a bundle's files, as operator-controller decodes them.
import * as z from "zod";
import { Failure } from "../../api/failure.ts";
import { DEFAULT_LIMITS, formatSize } from "../../fbc/limits.ts";
import { isFields } from "../../fbc/read/fields.ts";
import { refusalOf } from "../../fbc/read/refusal.ts";
import { parseYaml } from "../../fbc/read/yaml.ts";
import { printable, quote } from "../../runtime/wording.ts";

/** OLM refuses the bundle as a whole. */
export class Unreadable extends Error {}

/** Of `manifests/` and `metadata/` together. The largest public bundles have a third of this. */
export const MAX_BUNDLE_BYTES = 64 * 2 ** 20;
export const MAX_BUNDLE_FILES = 5000;
/** YAML's aliases can make a small file stand for any number. */
const MAX_VALUES = 5_000_000;

const header = z.looseObject({
  apiVersion: z.string().nullish(),
  kind: z.string({ error: "is missing" }).min(1, "is missing"),
  metadata: z
    .looseObject({ name: z.string().nullish(), annotations: z.record(z.string(), z.string().nullable()).nullish() })
    .nullish(),
});

export type BundleObject = z.infer<typeof header> & { file: string };

export function tooLarge(
  what = `is larger than ${formatSize(MAX_BUNDLE_BYTES)} bytes or has over ${MAX_BUNDLE_FILES} files`,
): Failure {
  return new Failure("LimitExceeded", `the bundle ${what}, so it is not looked into`, { retry: "onChange" });
}

/** Every document of a stream of YAML or JSON, with each `List` taken apart. */
export function objectsIn(file: string, text: string): BundleObject[] {
  return documentsIn(file, text).flatMap(function take(value): BundleObject[] {
    if (!isFields(value)) throw new Unreadable(`${printable(file)} holds something that is no Kubernetes object`);
    const object = decode(header, value, file);
    const { items } = object;
    return object.kind.endsWith("List") && Array.isArray(items) ? items.flatMap(take) : [{ ...object, file }];
  });
}

export function documentsIn(file: string, text: string): unknown[] {
  let line = 1;
  // JSON objects may follow each other with no separator.
  const separator = /^\s*\{/.test(text) ? /^(?=---(?:\s|$)|\{)/m : /^(?=---(?:\s|$))/m;
  return text.split(separator).flatMap((document) => {
    const firstLine = line;
    for (let at = document.indexOf("\n"); at >= 0; at = document.indexOf("\n", at + 1)) line++;
    try {
      const value = parseYaml(document, firstLine, DEFAULT_LIMITS);
      requireBounded(value);
      return value === undefined || value === null ? [] : [value];
    } catch (error) {
      const refusal = refusalOf(error);
      if (refusal.reason === "LimitExceeded")
        throw tooLarge(`has a document in ${quote(file)} that is too large or too deep`);
      throw new Unreadable(
        `${printable(file)}:${refusal.line ?? firstLine}: ${refusal.message.replace(/, or list the file in .*/, "")}`,
      );
    }
  });
}

function requireBounded(document: unknown): void {
  let left = MAX_VALUES;
  const visit = (value: unknown, depth: number): void => {
    if (--left < 0 || depth > DEFAULT_LIMITS.depth) throw tooLarge("has aliases that expand too far");
    if (typeof value === "object" && value !== null) for (const each of Object.values(value)) visit(each, depth + 1);
  };
  visit(document, 0);
}

/** As in Go, a value of the wrong type fails the whole. */
export function decode<T>(schema: z.ZodType<T>, value: unknown, file: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const { path, message } = error.issues[0] ?? { path: [], message: "" };
  throw new Unreadable(
    printable(`${file}: ${path.join(".") || "its content"}: ${message.replace("Invalid input: ", "")}`),
  );
}
