import { type Listener, withGoLineBreaks } from "./go-line-breaks.ts";
import { refusePointer } from "./pointers.ts";
import { type LoadOptions, loadAll, type State, YAMLException } from "js-yaml";
import { type Limits, maxValuesOf } from "../limits.ts";
import { clip, printable } from "../../runtime/wording.ts";
import { findJsonFault, refuseJsonComment } from "./json.ts";
import { lineAt, OR_IGNORE, pastLimit, Refused, refusalOf, tooManyValues } from "./refusal.ts";
import { GO_YAML_SCHEMA } from "./yaml-schema.ts";

/** A merged key costs memory before the record's size is known, so it is charged as this many bytes. */
const MERGED_KEY_BYTES = 16;
/** js-yaml counts a scalar as a level, and so a node that it first tries as a key. */
const EXTRA_LEVELS = 2;
/** Each costs a parse of the document. */
const MAX_REPAIRS = 50;

/** What pasting from a web page leaves. The parser's own complaint about it points elsewhere. */
const PASTED: [sign: RegExp, message: string][] = [
  [/^```/m, "this is a Markdown code fence; remove it"],
  [/^ *(?:-|(?:- )?[\w.]+:)?\u00a0/m, "this line has a no-break space (U+00A0); type a plain space"],
];

/** Where the content starts, after comments and directives; -1 when there is none. */
export function contentStart(text: string): number {
  // Not \s, which also matches spaces that are text to YAML: a record behind them would pass for an empty document.
  return text.search(/^(?!\ufeff?%)[ \t\ufeff]*[^ \t\r\n\ufeff#]/m);
}

/** Parses one document as opm does. The value may hold cycles and repeats, which the caller must bound. */
export function parseYaml(text: string, firstLine: number, limits: Limits): unknown {
  refuseJsonComment(text, firstLine);
  refusePointer(text, firstLine);
  return parseWithGoBreaks(text, limits) ?? load(text, firstLine, limits);
}

/** Undefined where there are none, and where opm would refuse the text for them: they are then ordinary characters. */
function parseWithGoBreaks(written: string, limits: Limits): unknown {
  const { text, listener } = withGoLineBreaks(written) ?? {};
  try {
    return text === undefined ? undefined : load(text, 1, limits, listener);
  } catch (error) {
    refusalOf(error);
    return undefined;
  }
}

function load(text: string, firstLine: number, limits: Limits, listener?: Listener, repairs = 0): unknown {
  // Keys are nodes too.
  let nodesLeft = 2 * maxValuesOf(limits);
  const options: LoadOptions & { maxDepth: number; maxTotalMergeKeys: number } = {
    schema: GO_YAML_SCHEMA,
    json: true,
    maxDepth: limits.depth + EXTRA_LEVELS,
    maxTotalMergeKeys: Math.min(text.length * limits.aliasExpansion, limits.recordBytes) / MERGED_KEY_BYTES,
    listener(event, state) {
      listener?.(event, state);
      if (event !== "close") return;
      if (--nodesLeft < 0) throw tooManyValues(firstLine, limits);
      refuseWhatJsonLacks(state, firstLine);
    },
  };
  let documents: unknown[];
  try {
    documents = loadAll(text, null, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const repaired = repairs < MAX_REPAIRS && !listener && withoutEscapedQuotes(text, error);
    if (repaired) return load(repaired, firstLine, limits, undefined, repairs + 1);
    throw explain(error, text, firstLine, limits);
  }
  if (documents.length <= 1) return documents[0];
  const line = lineAt(text, text.search(/^\.\.\./m), firstLine);
  throw new Refused(line, 'a second document starts without a separator; put a line "---" between records');
}

/** Go takes `\'` between double quotes. Only the parser's complaint tells that this is where it stands. */
function withoutEscapedQuotes(text: string, { reason, mark }: YAMLException): string | undefined {
  const start = mark.position - 1 + Number(text.startsWith("\ufeff"));
  if (reason !== "unknown escape sequence" || !text.startsWith("\\'", start)) return undefined;
  const [rest = ""] = /^(?:[^"\\]+|\\[^])*/.exec(text.slice(start)) ?? [];
  return (
    text.slice(0, start) +
    rest.replace(/\\[^]/g, (pair) => (pair === "\\'" ? "'" : pair)) +
    text.slice(start + rest.length)
  );
}

function refuseWhatJsonLacks(state: State, firstLine: number): void {
  const result: unknown = state.result;
  if (Number.isNaN(result)) {
    throw new Refused(firstLine + state.line, "JSON has no infinity or NaN; put the value in quotes");
  }
  if (typeof result !== "object" || (result === null && state.kind !== "scalar")) return;
  // js-yaml would turn such a key into the text "null" or "[object Object]".
  const isKey = /^ *:\s/.test(state.input.slice(state.position, state.position + 8));
  if (isKey || (result !== null && Object.hasOwn(result, "[object Object]"))) {
    const fix = "put it in quotes or, if this is a template, render it first";
    throw new Refused(firstLine + state.line, `a key is null, a list or a mapping; ${fix}`);
  }
}

function explain({ reason, mark }: YAMLException, text: string, firstLine: number, limits: Limits): Refused {
  const line = lineAt(text, Math.min(mark.position, text.trimEnd().length), firstLine);
  if (reason.includes("maxDepth")) return pastLimit(line, "depth", limits);
  if (reason.includes("maxTotalMergeKeys")) return pastLimit(line, "aliasExpansion", limits);
  for (const [sign, message] of PASTED) {
    const at = text.search(sign);
    const pasted = lineAt(text, at, firstLine);
    if (at >= 0 && pasted <= line) return new Refused(pasted, `${message}, ${OR_IGNORE}`);
  }
  const asJson = /^\s*\{\s*"/.test(text) ? findJsonFault(text, firstLine) : undefined;
  return asJson ?? new Refused(line, `invalid YAML: ${printable(clip(reason, 200))}; correct it, ${OR_IGNORE}`);
}
