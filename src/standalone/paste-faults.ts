/** Spaces that YAML takes for text, and characters of no width. Web pages and chat programs put them in. */
const ODD_SPACE = /[\u00a0\u1680\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]/;

const CAUSES: [RegExp, (found: string) => string][] = [
  [/^\s{0,3}(```|~~~)/, () => "a Markdown code fence; delete it"],
  [/(^|[\s,{[])(\/\/|\/\*)/, () => "a comment, which JSON does not allow; delete it"],
  [ODD_SPACE, (found) => `the character ${codePoint(found)}, which looks like a space or nothing; retype it`],
  [/^ *\t.*:/, () => "a tab in its indentation; use spaces"],
  [/[“”‘’]/, () => "a curly quote; use straight quotes"],
];

/** What copying may have left in these lines. A text may hold all of it by right, so it only explains another fault. */
export function pasteHint(lines: string[], firstLine: number, lastLine: number): string {
  for (const [index, text] of lines.slice(firstLine - 1, lastLine).entries()) {
    const unquoted = text.replace(/"(?:[^"\\]|\\.)*"|(?:^| )#.*/g, "");
    for (const [pattern, describe] of CAUSES) {
      const found = pattern.exec(unquoted);
      if (found) return `; line ${firstLine + index} has ${describe(found[0])}`;
    }
  }
  return "";
}

/** YAML reads an odd indentation, or a comment in JSON, as the start of the next key, which would then be ignored. */
export function isMispastedKey(key: string): boolean {
  return key.search(ODD_SPACE) === 0 || /^(\/\/|\/\*).*"/.test(key);
}

function codePoint(character: string): string {
  return `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}
