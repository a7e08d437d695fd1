import { LINE_FEED } from "./bytes.ts";

/** The part of a file that has arrived and is not yet cut into documents. */
export class TextWindow {
  bytes: Buffer = Buffer.alloc(0);
  /** The line of the first byte. */
  line = 1;
  #store: Buffer = this.bytes;

  /** What `take` gave earlier may be overwritten. */
  append(chunk: Buffer): void {
    if (this.bytes.length === 0) {
      this.bytes = chunk;
      return;
    }
    const length = this.bytes.length + chunk.length;
    if (length > this.#store.length) this.#store = Buffer.allocUnsafeSlow(2 * length);
    const inPlace = this.bytes.buffer === this.#store.buffer && this.bytes.byteOffset === this.#store.byteOffset;
    if (!inPlace) this.bytes.copy(this.#store);
    chunk.copy(this.#store, this.bytes.length);
    this.bytes = this.#store.subarray(0, length);
  }

  take(length: number): Buffer {
    const taken = this.bytes.subarray(0, length);
    this.bytes = this.bytes.subarray(length);
    for (let at = taken.indexOf(LINE_FEED); at >= 0; at = taken.indexOf(LINE_FEED, at + 1)) this.line++;
    return taken;
  }
}

/** The text of at most one record. */
export interface Document {
  format: "json" | "yaml";
  line: number;
  bytes: Buffer;
}

/** Cuts documents of one format off the front of a window. */
export interface Cutter {
  /** Undefined when it needs more text or, once the `last` has come, when there is none left. */
  next(window: TextWindow, last: boolean): Document | "notJson" | undefined;
}
