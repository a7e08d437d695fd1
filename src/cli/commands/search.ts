import { Command } from "commander";
import type { CatalogListing, PackageSummary } from "../../api/content.ts";
import { CatalogError } from "../../client/index.ts";
import { clip } from "../../fbc/wording.ts";
import { type FormatFlag, formatOption } from "../flags/catalog.ts";
import { print, printJson, tell } from "../output.ts";
import { addReaderFlags, parseCatalogName, type ReaderFlags } from "../flags/remote.ts";
import { openReader, type Reader } from "../remote/reader.ts";
import { servedRevision, whyNothingIsServed } from "../../api/revisions.ts";
import { type Cell, heading, renderTable } from "../table.ts";

interface SearchFlags extends ReaderFlags, FormatFlag {
  catalog?: string;
}

type Match = { catalog: string } & PackageSummary;

const DESCRIPTION_CHARACTERS = 60;

const EXAMPLES = `
A package matches when its name, display name or description has each word, in any case.

Examples:
  kubectl catalog search postgres
  kubectl catalog search cert manager --catalog community
  kubectl catalog search vault --service-account team/reader -o json`;

export function searchCommand(): Command {
  const command = new Command("search")
    .description("Find packages in every catalog")
    .argument("[text...]", "the words to look for; with none, every package")
    .option("--catalog <name>", "look only in this catalog", parseCatalogName)
    .addOption(formatOption());
  return addReaderFlags(command).addHelpText("after", EXAMPLES).action(search);
}

async function search(words: string[], flags: SearchFlags): Promise<void> {
  const reader = await openReader(flags);
  const q = words.join(" ");
  const packages = flags.catalog
    ? await searchOne(reader, await reader.get(flags.catalog), q)
    : await searchAll(reader, q);
  if (flags.format === "json") return printJson({ packages });
  if (packages.length === 0) return tell("No packages found.");
  return print(
    renderTable([heading("CATALOG", "PACKAGE", "CHANNEL", "VERSION", "DESCRIPTION"), ...packages.map(rowOf)]),
  );
}

async function searchOne(reader: Reader, listing: CatalogListing, q: string): Promise<Match[]> {
  const options = { q, revision: servedRevision(listing).digest };
  const packages = await reader.read(listing, (client) => client.packages(listing.name, options));
  return packages.map((summary) => ({ catalog: listing.name, ...summary }));
}

/** What may not be read is skipped. Any other failure also lets the search go on, but shows in the exit code. */
async function searchAll(reader: Reader, q: string): Promise<Match[]> {
  const listings = await reader.list();
  const answers: Match[][] = [];
  for (const listing of listings) {
    try {
      if (listing.status.revision) answers.push(await searchOne(reader, listing, q));
      else tell(`skipped ${listing.name}: ${whyNothingIsServed(listing)}`);
    } catch (error) {
      if (!(error instanceof CatalogError)) throw error;
      if (error.status !== 401 && error.status !== 403) process.exitCode = 1;
      tell(`skipped ${listing.name}: ${error.message}`);
    }
  }
  if (listings.length > 0 && answers.length === 0) throw new Error("no catalog could be searched");
  return answers.flat();
}

function rowOf({ catalog, name, defaultChannel, channels, description, displayName, deprecated }: Match): Cell[] {
  const about = `${deprecated ? "(deprecated) " : ""}${description ?? displayName ?? ""}`;
  const version = channels.find((channel) => channel.name === defaultChannel)?.version;
  return [catalog, name, defaultChannel, version, clip(about, DESCRIPTION_CHARACTERS)];
}
