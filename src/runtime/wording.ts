import { printable } from "./printable.ts";

export { printable };

const MAX_QUOTED_CHARACTERS = 200;

export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few items and the number of the rest. */
export function firstFew(items: readonly string[], few = 3): string {
  const rest = items.length - few;
  return items.slice(0, few).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function clip(text: string, characters: number): string {
  return text.length <= characters ? text : `${text.slice(0, characters - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

export function quote(text: string): string {
  return `"${printable(clip(text, MAX_QUOTED_CHARACTERS))}"`;
}
