import { Command } from "commander";
import type { Finding } from "../../api/content.ts";
import { formatFinding, isError } from "../../fbc/check/findings.ts";
import { countOf } from "../../runtime/wording.ts";
import { UnreadableFiles } from "../../fbc/pipeline/unreadable.ts";
import { addCatalogFlags, type CatalogFlags, type FormatFlag, formatOption } from "../flags/catalog.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { print, printJson } from "../output.ts";
import { withCatalog } from "../read-source.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";

const EXAMPLES = `
Each finding is printed as "file:line: message [rule]". The exit code is 1 if any is more than a warning.

Examples:
  catalog-unpacker validate ./catalog
  catalog-unpacker validate registry.example/team/catalog:v1 --exclude broken-operator
  catalog-unpacker validate ./catalog --format json | jq -r '.findings[].rule'`;

export function validateCommand(): Command {
  const command = new Command("validate")
    .description("Check a catalog against the rules of opm validate and print every finding")
    .argument("<source>", SOURCE_HELP)
    .addOption(formatOption());
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(validate);
}

async function validate(source: string, flags: CatalogFlags & FormatFlag): Promise<void> {
  const signal = interruptSignal();
  const { findings, scope } = await examine(source, flags, signal);
  const errors = findings.filter(isError).length;
  if (errors > 0) process.exitCode = 1;
  if (flags.format === "json") return printJson({ findings }, signal);
  await print(findings.map((finding) => `${formatFinding(finding)}\n`).join(""), signal);
  process.stderr.write(`${errors > 0 ? countOf(errors, "finding") : "No findings"}${scope}\n`);
}

async function examine(
  source: string,
  flags: CatalogFlags,
  signal: AbortSignal,
): Promise<{ findings: Finding[]; scope: string }> {
  try {
    return await withCatalog(source, flags, signal, ({ findings, graphs }) => ({
      findings,
      scope: ` in ${countOf(graphs.length, "package")}`,
    }));
  } catch (error) {
    if (!(error instanceof UnreadableFiles)) throw error;
    return { findings: error.findings, scope: "; the rules are checked once every file can be read" };
  }
}
