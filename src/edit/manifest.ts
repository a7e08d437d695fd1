import { dump } from "js-yaml";
import { printableLines } from "../runtime/printable.ts";
import type { Change } from "./changes.ts";

/** The lines to commit to a Catalog's manifest in place of making the change, as YAML with comments. */
export function manifestText(name: string, { patch, manifest }: Change): string {
  const { notes, lines } = manifest ?? { notes: [], lines: patch };
  const comments = [`For the manifest of Catalog ${name}.`, ...notes].map((note) => `# ${note}\n`);
  return printableLines(comments.join("") + dump(lines, { lineWidth: -1 }));
}
