import type { ObjectData, ObjectReference } from "./unpacker.ts";

type Values = Record<string, string>;

export interface DataFields {
  data?: Values;
  binaryData?: Values;
  stringData?: Values;
}

/** The values of a Secret or a ConfigMap, as a pod that mounts it would see them. */
export function dataOf(kind: ObjectReference["kind"], { data, binaryData, stringData }: DataFields): ObjectData {
  const decoded = (values: Values | undefined, encoding: BufferEncoding): [string, Buffer][] =>
    Object.entries(values ?? {}).map(([key, value]) => [key, Buffer.from(value, encoding)]);
  return new Map([
    ...decoded(data, kind === "Secret" ? "base64" : "utf8"),
    ...decoded(binaryData, "base64"),
    ...decoded(stringData, "utf8"),
  ]);
}
