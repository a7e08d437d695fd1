import { Command, Option } from "commander";
import type { Finding } from "../../api/content.ts";
import { Failure } from "../../api/failure.ts";
import { formatFinding, isError } from "../../fbc/check/findings.ts";
import { countOf } from "../../runtime/wording.ts";
import { addCatalogFlags, type CatalogFlags } from "../flags/catalog.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { outputFile, printRecords } from "../output.ts";
import { withCatalog } from "../read-source.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";

interface UnpackFlags extends CatalogFlags {
  output?: string;
  validation: "strict" | "lenient";
}

const SHOWN_FINDINGS = 20;

const EXAMPLES = `
Examples:
  catalog-unpacker unpack ./catalog | jq -r 'select(.schema == "olm.package").name'
  catalog-unpacker unpack registry.example/team/catalog:v1 -o catalog.jsonl
  catalog-unpacker unpack git+https://git.example/team/catalogs#main --directory v4.20 --include 'cert-*'`;

export function unpackCommand(): Command {
  const command = new Command("unpack")
    .description("Print a catalog's records as canonical JSON Lines, or none if it fails")
    .argument("<source>", SOURCE_HELP)
    .option("-o, --output <file>", "write to this file, which is replaced whole or not at all")
    .addOption(
      new Option("--validation <mode>", "whether a broken rule fails the command")
        .choices(["strict", "lenient"])
        .default("strict"),
    );
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(unpack);
}

async function unpack(source: string, flags: UnpackFlags): Promise<void> {
  const write = flags.output === undefined || flags.output === "-" ? printRecords : outputFile(flags.output);
  if (/^(json|yaml|jsonl)$/.test(flags.output ?? "")) {
    process.stderr.write(
      `warning: -o names a file here, so this writes ./${flags.output}; the records are always JSON Lines\n`,
    );
  }
  const signal = interruptSignal();
  await withCatalog(source, flags, signal, async ({ findings, records }) => {
    tell(findings);
    const errors = findings.filter(isError).length;
    if (errors > 0 && flags.validation === "strict") {
      const fix = "correct the catalog, or pass --validation lenient to unpack it as it is";
      throw new Failure("InvalidCatalog", `${countOf(errors, "finding")}; ${fix}`, { retry: "onChange" });
    }
    await write(records(), signal);
  });
}

function tell(findings: Finding[]): void {
  const lines = findings.slice(0, SHOWN_FINDINGS).map(formatFinding);
  if (findings.length > lines.length) lines.push(`and ${findings.length - lines.length} more, which validate lists`);
  for (const line of lines) process.stderr.write(`${line}\n`);
}
