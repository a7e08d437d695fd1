import type { Finding } from "../../api/content.ts";
import { printable } from "../../runtime/wording.ts";

const MAX_LINE_BYTES = 960;
const FEW = 3;

export function isError({ severity }: Finding): boolean {
  return severity === "error";
}

/** `file:line: `, or as much of it as is known. */
export function placeOf({ file, line }: { file?: string; line?: number }): string {
  if (file === undefined) return "";
  return line === undefined ? `${printable(file)}: ` : `${printable(file)}:${line}: `;
}

export function formatFinding(finding: Finding): string {
  return `${placeOf(finding)}${isError(finding) ? "" : "warning: "}${printable(finding.message)} [${finding.rule}]`;
}

/** The first few as one line of under 1,000 bytes, for a status; undefined when there are none. */
export function firstFindings(findings: Finding[]): string | undefined {
  const lines = findings.slice(0, FEW).map((finding) => `${placeOf(finding)}${finding.message} [${finding.rule}]`);
  if (lines.length === 0) return undefined;
  while (lines.length > 1 && Buffer.byteLength(lines.join("; ")) > MAX_LINE_BYTES) lines.pop();
  const bytes = Buffer.from(lines.join("; "));
  const shown = bytes.length > MAX_LINE_BYTES ? `${bytes.toString("utf8", 0, MAX_LINE_BYTES)}…` : bytes.toString();
  return findings.length > lines.length ? `${shown}; and ${findings.length - lines.length} more` : shown;
}
