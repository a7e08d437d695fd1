import { Command } from "commander";
import { CatalogError } from "../../client/index.ts";
import { clip, firstFew, quote } from "../../fbc/wording.ts";
import { formatOption } from "../flags/catalog.ts";
import { print, printJson } from "../output.ts";
import { addReaderFlags, parseCatalogName, parseDigest, type ReaderFlags } from "../flags/remote.ts";
import { renderMermaid } from "../mermaid.ts";
import { type ChannelView, type PackageView, viewOf } from "../../fbc/package-view.ts";
import { openReader } from "../remote/reader.ts";
import { findRevision, servedRevision, shortDigest } from "../../api/revisions.ts";
import { type Cell, heading, renderTable } from "../table.ts";

interface ShowFlags extends ReaderFlags {
  channel?: string;
  revision?: string;
  format: "text" | "json" | "mermaid";
}

const PROSE_CHARACTERS = 200;

const EXAMPLES = `
Examples:
  kubectl catalog show community etcd
  kubectl catalog show community etcd --channel stable --format mermaid > etcd.mmd
  kubectl catalog show community etcd --revision 3f2a9c -o json`;

export function showCommand(): Command {
  const command = new Command("show")
    .description("Show a package's channels and versions, or its upgrade graph")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .argument("<package>", "the package's name")
    .option("--channel <name>", "show only this channel")
    .option("--revision <digest>", "read this kept revision instead of the served one", parseDigest)
    .addOption(formatOption("mermaid"));
  return addReaderFlags(command).addHelpText("after", EXAMPLES).action(show);
}

async function show(catalog: string, name: string, flags: ShowFlags): Promise<void> {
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
  const view = narrowed(viewOf(name, records), flags.channel);
  if (flags.format === "json") return printJson({ catalog, revision, ...view });
  return print(flags.format === "mermaid" ? renderMermaid(view) : renderText(view, catalog, revision));
}

function narrowed(view: PackageView, channel: string | undefined): PackageView {
  if (channel === undefined) return view;
  const channels = view.channels.filter(({ name }) => name === channel);
  if (channels.length > 0) return { ...view, channels };
  const known = view.channels.map(({ name }) => quote(name)).join(", ");
  throw new Error(`package ${quote(view.name)} has no channel ${quote(channel)}; it has ${known || "none"}`);
}

function renderText(view: PackageView, catalog: string, revision: string): string {
  const facts = [
    ["Package:", view.name],
    ["Catalog:", `${catalog}, revision ${shortDigest(revision)}`],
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
  return channel.entries.map(({ name, replaces, skips = [], skipRange, deprecation }) => {
    const skipped = [skipRange, firstFew(skips.map(versionOf))].filter(Boolean).join(", ");
    const notes = [name === channel.head && "head", deprecation && `deprecated: ${oneLine(deprecation)}`];
    const note: Cell = { text: notes.filter(Boolean).join(", "), colour: deprecation ? "yellow" : "green" };
    return [channel.name, versionOf(name), replaces && versionOf(replaces), skipped || undefined, note.text && note];
  });
}

function oneLine(text: string | undefined): string | undefined {
  return text && clip(text.replace(/\s+/g, " ").trim(), PROSE_CHARACTERS);
}
