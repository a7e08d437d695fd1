import { LINE_FEED } from "./bytes.ts";
import { OR_IGNORE, Refused } from "./refusal.ts";
import type { Cutter, Document, TextWindow } from "./text-window.ts";

const DASHES = Buffer.from("---");
/** Where files that Windows saved were joined, a byte-order mark may stand before the dashes. */
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** Cuts at each line that starts with `---`, without parsing, as opm does. */
export class YamlCutter implements Cutter {
  #searched = 0;

  next(window: TextWindow, last: boolean): Document | undefined {
    for (;;) {
      const separator = this.#findSeparator(window.bytes);
      const length = separator ?? (last ? window.bytes.length : 0);
      if (length > 0) {
        this.#searched = 0;
        return { format: "yaml", line: window.line, bytes: window.take(length) };
      }
      if (separator === undefined || !takeSeparator(window, last)) return undefined;
      this.#searched = 0;
    }
  }

  #findSeparator(bytes: Buffer): number | undefined {
    for (let at = bytes.indexOf(DASHES, this.#searched); at >= 0; at = bytes.indexOf(DASHES, at + DASHES.length)) {
      const mark = at - BYTE_ORDER_MARK.length;
      const start = mark >= 0 && BYTE_ORDER_MARK.compare(bytes, mark, at) === 0 ? mark : at;
      if (start === 0 || bytes[start - 1] === LINE_FEED) return start;
    }
    this.#searched = Math.max(0, bytes.length - DASHES.length);
    return undefined;
  }
}

function takeSeparator(window: TextWindow, last: boolean): boolean {
  const length = window.bytes.indexOf(LINE_FEED) + 1;
  if (length === 0 && !last) return false;
  const { line } = window;
  if (/^\ufeff?---\s*(#|$)/.test(window.take(length || window.bytes.length).toString())) return true;
  throw new Refused(line, `only a comment may follow "---"; start the record on the next line, ${OR_IGNORE}`);
}
