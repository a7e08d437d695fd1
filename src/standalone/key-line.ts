import { CORE_SCHEMA, loadAll, type State } from "js-yaml";
import type { KeyPath } from "../runtime/unknown-keys.ts";

/** The line of a key in a YAML text. `document` counts those that are not empty, from 0. */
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
  const documents = loadAll(text, null, { schema: CORE_SCHEMA, listener }).filter((value) => value !== null);
  const parent = path
    .slice(0, -1)
    .reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], documents[document]);
  return linesOf.get(parent)?.get(String(path.at(-1)));
}
