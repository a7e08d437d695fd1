import { styleText } from "node:util";
import { printable } from "../runtime/wording.ts";

export type Colour = "green" | "yellow" | "red" | "bold";
export type Cell = string | number | undefined | { text: string; colour: Colour };

const GAP = 3;

/** Columns as kubectl aligns them. An absent value is a dash, so that `awk` counts the same columns in each row. */
export function renderTable(rows: Cell[][], coloured = hasColour()): string {
  const texts = rows.map((row) => row.map(textOf));
  const widths: number[] = [];
  for (const row of texts) row.forEach((text, column) => (widths[column] = Math.max(widths[column] ?? 0, text.length)));
  const pad = (cell: Cell, column: number): string => {
    const text = textOf(cell);
    const painted = coloured && typeof cell === "object" ? styleText(cell.colour, text) : text;
    return painted + " ".repeat((widths[column] ?? 0) - text.length + GAP);
  };
  return rows.map((row) => `${row.map(pad).join("").trimEnd()}\n`).join("");
}

export function heading(...names: string[]): Cell[] {
  return names.map((text) => ({ text, colour: "bold" }));
}

function textOf(cell: Cell): string {
  return printable(typeof cell === "object" ? cell.text : String(cell ?? "-"));
}

function hasColour(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors();
}

/** How long ago, in kubectl's manner. */
export function ageOf(time: string, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
