import { Command } from "commander";
import type { CatalogListing } from "../../api/content.ts";
import { conditionOf } from "../../api/status.ts";
import { type FormatFlag, formatOption } from "../flags/catalog.ts";
import { print, printJson, tell } from "../output.ts";
import { addReaderFlags, type ReaderFlags } from "../flags/remote.ts";
import { openReader } from "../remote/reader.ts";
import { shortDigest } from "../../api/revisions.ts";
import { ageOf, type Cell, heading, renderTable } from "../table.ts";

const EXAMPLES = `
Examples:
  kubectl catalog list
  kubectl catalog list --context staging -o json | jq -r '.catalogs[] | select(.status.proposed).name'
  kubectl catalog list --server http://127.0.0.1:8080`;

export function listCommand(): Command {
  const command = new Command("list")
    .description("List the catalogs, with what each serves and what it holds back")
    .addOption(formatOption());
  return addReaderFlags(command).addHelpText("after", EXAMPLES).action(list);
}

async function list(flags: ReaderFlags & FormatFlag): Promise<void> {
  const catalogs = await (await openReader(flags)).list();
  if (flags.format === "json") return printJson({ catalogs });
  if (catalogs.length === 0) return tell("No catalogs found.");
  const header = heading("NAME", "READY", "REASON", "REVISION", "PACKAGES", "BUNDLES", "PUBLISHED", "PROPOSED");
  return print(renderTable([header, ...catalogs.map(rowOf)]));
}

function rowOf({ name, status }: CatalogListing): Cell[] {
  const { revision, proposed } = status;
  const ready = conditionOf(status, "Ready");
  return [
    name,
    ready && { text: ready.status, colour: ready.status === "True" ? "green" : "red" },
    ready?.reason,
    revision && shortDigest(revision.digest),
    revision?.packages,
    revision?.bundles,
    revision && ageOf(revision.publishedAt, Date.now()),
    proposed && {
      text: `${shortDigest(proposed.digest)} (${proposed.reason}${proposed.until ? ` until ${proposed.until}` : ""})`,
      colour: "yellow",
    },
  ];
}
