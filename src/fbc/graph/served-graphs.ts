import { withGraph } from "../check/checker.ts";
import { examine } from "../check/facts.ts";
import { hashOf } from "../check/hash.ts";
import { isKnownSchema, type Member } from "../check/package.ts";
import { struct, text } from "../check/shape.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { ownerOf } from "../read/record.ts";
import type { PackageGraph } from "./graph.ts";

const OWNER_FIELD = /"(package|schema)"\s*:\s*"([^"]*)"/gi;

const keys = struct({ schema: text, package: text, name: text });

/**
 * The graphs of some packages, from the lines that any catalogd serves at `all` or `metas`.
 * It keeps no record, and parses only those that may be wanted.
 */
export async function graphsOfLines(
  lines: AsyncIterable<string> | Iterable<string>,
  packages: ReadonlySet<string>,
): Promise<PackageGraph[]> {
  const members = new Map([...packages].map((name): [string, Member[]] => [name, []]));
  for await (const line of lines) {
    if (!mayBelong(line, packages)) continue;
    const fields = JSON.parse(line);
    const own = members.get(ownerOf(fields));
    if (!own) continue;
    const recordKeys = keys(fields, "", []);
    const facts = examine(fields, recordKeys, DEFAULT_LIMITS);
    own.push({ ...recordKeys, ...facts, hash: hashOf(`${line}\n`), file: "", line: 0 });
  }
  return [...members].filter(([, own]) => own.some(isKnownSchema)).map(([name, own]) => withGraph(name, own).graph);
}

function mayBelong(line: string, packages: ReadonlySet<string>): boolean {
  // An error page must not pass for a catalog that lacks the packages.
  if (!/^\s*(?:\{|$)/.test(line)) throw new Error("the answer is not one JSON record to a line");
  for (const [, , value = ""] of line.matchAll(OWNER_FIELD)) {
    if (value === "olm.package" || packages.has(value)) return true;
  }
  return false;
}
