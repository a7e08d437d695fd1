import type { CatalogRecord } from "../../api/content.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { linesOf } from "../../runtime/lines.ts";
import { addSourceOrReaderFlags } from "../flags/either-source.ts";
import { nameOfSource, withLenientCatalog } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";
import { Command } from "commander";
import { CatalogError } from "../../client/index.ts";
import { clip, firstFew, quote } from "../../runtime/wording.ts";
import { type CatalogFlags, formatOption } from "../flags/catalog.ts";
import { print, printJson } from "../output.ts";
import { parseCatalogName, parseDigest, type ReaderFlags } from "../flags/remote.ts";
import { renderMermaid } from "../mermaid.ts";
import { type ChannelView, type PackageView, viewOf } from "../../fbc/describe/package-view.ts";
import { openReader } from "../remote/reader.ts";
import { findRevision, servedRevision, shortDigest } from "../../api/revisions.ts";
import { type Cell, heading, renderTable } from "../table.ts";

interface ShowFlags extends ReaderFlags, CatalogFlags {
  source?: string;
  channel?: string;
  revision?: string;
  format: "text" | "json" | "mermaid";
}

const PROSE_CHARACTERS = 200;

const EXAMPLES = `
Examples:
  kubectl catalog show community etcd
  kubectl catalog show community etcd --channel stable --format mermaid > etcd.mmd
  catalog-unpacker show etcd --source ./catalog
  kubectl catalog show community etcd --revision 3f2a9c -o json`;

export function showCommand(): Command {
  const command = new Command("show")
    .description("Show a package's channels and versions, or its upgrade graph")
    .usage("[options] <catalog> <package> | <package> --source <source>")
    .argument("[catalog]", "the Catalog's name")
    .argument("[package]", "the package's name")
    .option("--source <source>", "read this SOURCE instead of a Catalog")
    .option("--channel <name>", "show only this channel")
    .option("--revision <digest>", "read this kept revision instead of the served one", parseDigest)
    .addOption(formatOption("mermaid"));
  const source = { name: "--source", isGiven: () => command.getOptionValue("source") !== undefined };
  return addSourceOrReaderFlags(command, source, "--revision").addHelpText("after", EXAMPLES).action(show);
}

interface Found {
  catalog: string;
  revision?: string;
  view: PackageView;
}

async function show(first: string | undefined, second: string | undefined, flags: ShowFlags): Promise<void> {
  const { source } = flags;
  if (first === undefined || (source === undefined) === (second === undefined)) {
    throw new UsageError("give a Catalog's name and a package's, or a package's name and --source");
  }
  const found =
    source === undefined ? inCatalog(parseCatalogName(first), second ?? "", flags) : inSource(source, first, flags);
  const { catalog, revision, view: whole } = await found;
  const view = narrowed(whole, flags.channel);
  if (flags.format === "json") return printJson({ catalog, revision, ...view });
  return print(flags.format === "mermaid" ? renderMermaid(view) : renderText(view, catalog, revision));
}

function inSource(source: string, name: string, flags: ShowFlags): Promise<Found> {
  return withLenientCatalog({ source, which: "the catalog" }, flags, interruptSignal(), async (catalog) => {
    const records: CatalogRecord[] = [];
    for await (const line of linesOf(catalog.records())) {
      const record: CatalogRecord | undefined = line.includes(JSON.stringify(name)) ? JSON.parse(line) : undefined;
      if (record && (record.schema === "olm.package" ? record.name : record.package) === name) records.push(record);
    }
    if (records.length === 0)
      throw new Error(`the catalog has no package ${quote(name)}; "search --source" finds packages`);
    return { catalog: nameOfSource(source), view: viewOf(name, records) };
  });
}

async function inCatalog(catalog: string, name: string, flags: ShowFlags): Promise<Found> {
  const reader = await openReader(flags);
  const listing = await reader.get(catalog);
  const { digest: revision } = flags.revision ? findRevision(listing, flags.revision) : servedRevision(listing);
  const records = await reader
    .read(listing, (client) => client.package(catalog, name, { revision }))
    .catch((error: unknown) => {
      // The API server answers 404 too, for a Service that is not there.
      if (!(error instanceof CatalogError) || !error.message.startsWith("there is no package")) throw error;
      throw new Error(`catalog "${catalog}" has no package ${quote(name)}; "kubectl catalog search" finds packages`);
    });
  return { catalog, revision, view: viewOf(name, records) };
}

function narrowed(view: PackageView, channel: string | undefined): PackageView {
  if (channel === undefined) return view;
  const channels = view.channels.filter(({ name }) => name === channel);
  if (channels.length > 0) return { ...view, channels };
  const known = view.channels.map(({ name }) => quote(name)).join(", ");
  throw new Error(`package ${quote(view.name)} has no channel ${quote(channel)}; it has ${known || "none"}`);
}

function renderText(view: PackageView, catalog: string, revision: string | undefined): string {
  const facts = [
    ["Package:", view.name],
    ["Catalog:", revision ? `${catalog}, revision ${shortDigest(revision)}` : catalog],
    ["Description:", oneLine(view.description)],
    ["Default channel:", view.defaultChannel],
    ["Deprecated:", oneLine(view.deprecation)],
    ...view.channels.map(({ name, deprecation }) => ["Deprecated:", oneLine(deprecation && `${name}: ${deprecation}`)]),
  ];
  const header = heading("CHANNEL", "VERSION", "REPLACES", "SKIPS", "NOTES");
  const rows = view.channels.flatMap((channel) => rowsOf(channel, view.name));
  return `${renderTable(facts.filter(([, text]) => text))}\n${renderTable([header, ...rows])}`;
}

function rowsOf(channel: ChannelView, packageName: string): Cell[][] {
  const versions = new Map(channel.entries.map(({ name, version }) => [name, version]));
  const versionOf = (bundle: string): string => versions.get(bundle) ?? bundle.replace(`${packageName}.v`, "");
  return channel.entries.map(({ name, replaces, skips = [], skipRange, deprecation, refusals }) => {
    const skipped = [skipRange, firstFew(skips.map(versionOf))].filter(Boolean).join(", ");
    const notes = [
      name === channel.head && "head",
      deprecation && `deprecated: ${oneLine(deprecation)}`,
      refusals && `OLM v1 would refuse it: ${refusals.join(", and ")}`,
    ];
    const note: Cell = { text: notes.filter(Boolean).join(", "), colour: deprecation || refusals ? "yellow" : "green" };
    return [channel.name, versionOf(name), replaces && versionOf(replaces), skipped || undefined, note.text && note];
  });
}

function oneLine(text: string | undefined): string | undefined {
  return text && clip(text.replace(/\s+/g, " ").trim(), PROSE_CHARACTERS);
}
