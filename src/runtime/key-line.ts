import { CORE_SCHEMA, loadAll, type State } from "js-yaml";
import type { KeyPath } from "./unknown-keys.ts";

/** The line of a key in a YAML text or, if that is absent, of the nearest thing above it. `document` counts those that are not empty, from 0. */
export function lineOfKey(text: string, document: number, path: KeyPath): number | undefined {
  const linesOf = new Map<unknown, Map<string, number>>();
  const open: Map<string, number>[] = [];
  const colon = /[ \t]*:/y;
  const listener = (event: string, { result, line, position }: State): void => {
    if (event === "open") return void open.push(new Map());
    const keys = open.pop();
    if (keys?.size) linesOf.set(result, keys);
    colon.lastIndex = position;
    if (colon.test(text)) open.at(-1)?.set(String(result), line + 1);
  };
  const documents = loadAll(text, null, { schema: CORE_SCHEMA, json: true, listener });
  let value: unknown = documents.filter((each) => each !== null)[document];
  let line: number | undefined;
  for (const key of path) {
    const inner = (value as Record<string, unknown> | undefined)?.[key];
    // An item of a list starts at its first key.
    line = linesOf.get(value)?.get(String(key)) ?? linesOf.get(inner)?.values().next().value ?? line;
    value = inner;
  }
  return line;
}
