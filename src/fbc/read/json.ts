import { quote } from "../../runtime/wording.ts";
import { lineAt, OR_IGNORE, Refused } from "./refusal.ts";

export function parseJson(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw findJsonFault(text, firstLine) ?? error;
  }
}

const NO_COMMENTS = `JSON has no comments; remove this one, ${OR_IGNORE}`;

/** As YAML, a `//` comment in JSON would become part of the next key. */
export function refuseJsonComment(text: string, firstLine: number): void {
  const fault = /^\s*[{/]/.test(text) ? findJsonFault(text, firstLine) : undefined;
  if (fault?.message === NO_COMMENTS) throw fault;
}

type Expected = "a value" | "a key in double quotes" | '":"' | '"," or a closing bracket';

const BLANKS = /[ \t\n]*/y;
const COMMENT = /\/[/*](?!:)/y;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// oxlint-disable-next-line no-control-regex
const STRING_PART = /[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4}/y;

/** The first fault in the first value. `JSON.parse` often gives no position, and its words change with Node's version. */
export function findJsonFault(text: string, firstLine: number): Refused | undefined {
  const closers: string[] = [];
  let expected: Expected = "a value";
  let previous = "";
  let at = 0;
  const skip = (pattern: RegExp): boolean => {
    pattern.lastIndex = at;
    if (!pattern.test(text)) return false;
    at = pattern.lastIndex;
    return true;
  };
  const fault = (wanted: string): Refused => {
    const end = text.trimEnd().length;
    const found = at >= end ? "the end of the file" : quote(/^\n|^.{1,20}/u.exec(text.slice(at, at + 40))?.[0] ?? "");
    const message = `invalid JSON: expected ${wanted} but found ${found}; correct it, ${OR_IGNORE}`;
    return new Refused(lineAt(text, Math.min(at, end), firstLine), message);
  };

  do {
    skip(BLANKS);
    const character = text.charAt(at);
    const afterValue: boolean = expected === '"," or a closing bracket';
    if (character === closers.at(-1) && (afterValue || previous === "{" || previous === "[")) {
      closers.pop();
      expected = '"," or a closing bracket';
    } else if (character === "," && afterValue) {
      expected = closers.at(-1) === "}" ? "a key in double quotes" : "a value";
    } else if (character === ":" && expected === '":"') {
      expected = "a value";
    } else if (character === '"' && expected.startsWith("a ")) {
      at++;
      while (skip(STRING_PART));
      if (text[at] !== '"') return fault("a closing quote or a valid escape");
      expected = expected === "a value" ? '"," or a closing bracket' : '":"';
    } else if ((character === "{" || character === "[") && expected === "a value") {
      closers.push(character === "{" ? "}" : "]");
      expected = character === "{" ? "a key in double quotes" : "a value";
    } else if (expected === "a value" && skip(LITERAL)) {
      at--;
      expected = '"," or a closing bracket';
    } else if (skip(COMMENT)) {
      return new Refused(lineAt(text, at, firstLine), NO_COMMENTS);
    } else return fault(expected);
    previous = character;
    at++;
  } while (closers.length > 0);
  return undefined;
}
