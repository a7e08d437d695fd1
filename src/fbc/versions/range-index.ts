import { type Bound, parseRange } from "./range.ts";
import { compareVersions, type Version } from "./version.ts";

/**
 * Finds the first of many items whose `skipRange` holds a version, in logarithmic time. The versions that the ranges
 * name cut the line of all versions into slots: odd ones for those versions, and even ones for the gaps between.
 * A segment tree over the slots lists the items that cover each node.
 */
export class RangeIndex<T extends { skipRange?: string }> {
  readonly #items: readonly T[];
  readonly #cuts: Version[] = [];
  readonly #slots: number;
  readonly #nodes: (number[] | undefined)[];

  constructor(items: readonly T[]) {
    this.#items = items;
    const ranges = items.map(({ skipRange }) => (skipRange && parseRange(skipRange)) || []);
    const slotOf = new Map<Bound, number>();
    for (const bound of ranges.flat(2).sort((a, b) => compareVersions(a.version, b.version))) {
      const last = this.#cuts.at(-1);
      if (!last || compareVersions(last, bound.version) < 0) this.#cuts.push(bound.version);
      slotOf.set(bound, 2 * this.#cuts.length - 1);
    }
    this.#slots = 2 * this.#cuts.length + 1;
    this.#nodes = Array.from({ length: 2 * this.#slots });
    for (const [item, range] of ranges.entries()) {
      for (const bounds of range) this.#addAlternative(item, bounds, slotOf);
    }
  }

  find(version: Version, accepts: (item: T) => boolean = () => true): T | undefined {
    let first = this.#items.length;
    for (let node = this.#slots + this.#slotAround(version); node > 0; node >>= 1) {
      first = Math.min(first, this.#nodes[node]?.find((item) => accepts(this.#items[item] as T)) ?? first);
    }
    return this.#items[first];
  }

  #addAlternative(item: number, bounds: Bound[], slotOf: Map<Bound, number>): void {
    let [start, end] = [0, this.#slots];
    const holes: number[] = [];
    for (const bound of bounds) {
      const slot = slotOf.get(bound) ?? 0;
      if (!bound.accepts(-1)) start = Math.max(start, slot);
      if (!bound.accepts(1)) end = Math.min(end, slot + 1);
      if (!bound.accepts(0)) holes.push(slot);
    }
    for (const hole of holes.sort((a, b) => a - b)) {
      this.#cover(item, start, Math.min(hole, end));
      start = Math.max(start, hole + 1);
    }
    this.#cover(item, start, end);
  }

  #cover(item: number, start: number, end: number): void {
    for (let left = this.#slots + start, right = this.#slots + end; left < right; left >>= 1, right >>= 1) {
      if (left % 2 === 1) (this.#nodes[left++] ??= []).push(item);
      if (right % 2 === 1) (this.#nodes[--right] ??= []).push(item);
    }
  }

  #slotAround(version: Version): number {
    let [low, high] = [0, this.#cuts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const order = compareVersions(version, this.#cuts[middle] as Version);
      if (order === 0) return 2 * middle + 1;
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    return 2 * low;
  }
}
