// Controls, the characters that reorder text, and Unicode's line and paragraph separators.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from outside, made safe for one line of a terminal, a log or a status. A second pass changes nothing. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character > "\xff" ? `\\u${hex(character, 4)}` : `\\x${hex(character, 2)}`,
  );
}

/** Go puts each of several errors on a line of its own. */
export function oneLine(message: string): string {
  return message.trim().replaceAll(/\n+/g, "; ");
}

/** The same for a text of several lines, which keeps its line feeds and tabs. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

/** The same for JSON text, which still parses to the same value. */
export function printableJson(json: string): string {
  return json.replace(UNPRINTABLE, (character) => (character < " " ? character : `\\u${hex(character, 4)}`));
}

function hex(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, "0");
}
