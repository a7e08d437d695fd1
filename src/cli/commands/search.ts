import { compileSearch, type Search } from "../../fbc/describe/search.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { addSourceOrReaderFlags } from "../flags/either-source.ts";
import { nameOfSource, withLenientCatalog } from "../source-graphs.ts";
import { Command } from "commander";
import type { CatalogListing, PackageSummary } from "../../api/content.ts";
import { CatalogError } from "../../client/index.ts";
import { clip } from "../../runtime/wording.ts";
import { type CatalogFlags, type FormatFlag, formatOption } from "../flags/catalog.ts";
import { print, printJson, tell } from "../output.ts";
import { parseCatalogName, type ReaderFlags } from "../flags/remote.ts";
import { openReader, type Reader } from "../remote/reader.ts";
import { servedRevision, whyNothingIsServed } from "../../api/revisions.ts";
import { type Cell, heading, renderTable } from "../table.ts";

interface SearchFlags extends ReaderFlags, CatalogFlags, FormatFlag {
  source?: string;
  provides?: string;
  catalog?: string;
}

type Match = { catalog: string } & PackageSummary;

const DESCRIPTION_CHARACTERS = 60;

const EXAMPLES = `
A package matches when its name, display name, description, keywords or provided kinds have each word, in any case.

Examples:
  kubectl catalog search postgres
  kubectl catalog search cert manager --catalog community
  catalog-unpacker search --provides Certificate --source registry.example/team/catalog:v1
  kubectl catalog search vault --service-account team/reader -o json`;

export function searchCommand(): Command {
  const command = new Command("search")
    .description("Find packages in every catalog")
    .argument("[text...]", "the words to look for; with none, every package")
    .option("--catalog <name>", "look only in this catalog", parseCatalogName)
    .option("--source <source>", "look in this SOURCE instead of the served catalogs")
    .option("--provides <kind[.group]>", "only packages that provide this API")
    .addOption(formatOption());
  const source = { name: "--source", isGiven: () => command.getOptionValue("source") !== undefined };
  return addSourceOrReaderFlags(command, source, "--catalog").addHelpText("after", EXAMPLES).action(search);
}

async function search(words: string[], flags: SearchFlags): Promise<void> {
  const packages = await find({ q: words.join(" "), provides: flags.provides }, flags);
  if (flags.format === "json") return printJson({ packages });
  if (packages.length === 0) return tell("No packages found.");
  return print(
    renderTable([heading("CATALOG", "PACKAGE", "CHANNEL", "VERSION", "DESCRIPTION"), ...packages.map(rowOf)]),
  );
}

async function find(query: Search, flags: SearchFlags): Promise<Match[]> {
  const { source, catalog } = flags;
  if (source !== undefined) {
    const { summarise } = await import("../../fbc/describe/summary.ts");
    const summaries = await withLenientCatalog({ source, which: "the catalog" }, flags, interruptSignal(), (read) =>
      read.packages.map(summarise),
    );
    return summaries.filter(compileSearch(query)).map((summary) => ({ catalog: nameOfSource(source), ...summary }));
  }
  const reader = await openReader(flags);
  return catalog ? searchOne(reader, await reader.get(catalog), query) : searchAll(reader, query);
}

async function searchOne(reader: Reader, listing: CatalogListing, query: Search): Promise<Match[]> {
  const options = { ...query, revision: servedRevision(listing).digest };
  const packages = await reader.read(listing, (client) => client.packages(listing.name, options));
  return packages.map((summary) => ({ catalog: listing.name, ...summary }));
}

/** What may not be read is skipped. Any other failure also lets the search go on, but shows in the exit code. */
async function searchAll(reader: Reader, query: Search): Promise<Match[]> {
  const listings = await reader.list();
  const answers: Match[][] = [];
  for (const listing of listings) {
    try {
      if (listing.status.revision) answers.push(await searchOne(reader, listing, query));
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
