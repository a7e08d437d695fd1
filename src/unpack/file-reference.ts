import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { codeOf, Failure } from "../api/failure.ts";
import type { ObjectData, ObjectReference } from "./unpacker.ts";

export function fileReference(path: string): ObjectReference {
  return { kind: "File", name: resolve(path) };
}

/** Undefined for a file that does not exist, and for any other kind of reference. */
export async function readFileReference({ kind, name }: ObjectReference): Promise<ObjectData | undefined> {
  if (kind !== "File") return undefined;
  try {
    return new Map([["content", await readFile(name)]]);
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") return undefined;
    const message = `cannot read ${name} (${codeOf(cause)}); check that it is a file that this user may read`;
    throw new Failure("InvalidConfiguration", message, { retry: "withBackoff", cause });
  }
}
