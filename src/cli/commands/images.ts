import { Command, Option } from "commander";
import type { ImageUse } from "../../api/content.ts";
import { findRevision, servedRevision } from "../../api/revisions.ts";
import { emptyImagesOf, imagesOf, pinningOf } from "../../fbc/describe/images.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { countOf, firstFew, quote } from "../../runtime/wording.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { printable } from "../../runtime/printable.ts";
import { type CatalogFlags, type FormatFlag, formatOption } from "../flags/catalog.ts";
import { addSourceOrReaderFlags } from "../flags/either-source.ts";
import { parseCatalogName, parseDigest, type ReaderFlags } from "../flags/remote.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";
import { print, printJson, tell } from "../output.ts";
import { openReader } from "../remote/reader.ts";
import { graphsOfSource } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";

interface ImagesFlags extends FormatFlag, CatalogFlags, ReaderFlags {
  catalog?: string;
  since?: string;
  revision?: string;
  new?: boolean;
}

interface Listed {
  uses: ImageUse[];
  graphs: PackageGraph[];
}

const EXAMPLES = `
Examples:
  catalog-unpacker images registry.example/team/catalog:v2 --filter imageset.yaml
  catalog-unpacker images registry.example/team/catalog:v2 --since registry.example/team/catalog:v1
  kubectl catalog images --catalog community --new`;

export function imagesCommand(): Command {
  const command = new Command("images")
    .description("List the images that a catalog's bundles need, each once")
    .argument("[source]", SOURCE_HELP)
    .option("--since <source>", "only those that this older SOURCE lacks; with --catalog, a kept revision's digest")
    .option("--catalog <name>", "read this Catalog's served revision", parseCatalogName)
    .option("--revision <digest>", "read this kept revision instead", parseDigest)
    .addOption(new Option("--new", "only those that the held revision adds").conflicts(["since", "revision"]))
    .addOption(formatOption());
  const source = { name: "a SOURCE", isGiven: () => command.args.length > 0 };
  return addSourceOrReaderFlags(command, source, "--catalog", "--revision", "--new")
    .addHelpText("after", EXAMPLES)
    .action(images);
}

async function images(source: string | undefined, flags: ImagesFlags): Promise<void> {
  const { uses, graphs } = source === undefined ? await ofCatalog(flags) : await ofSource(source, flags);
  const pinned = (how: string): ImageUse[] => uses.filter(({ image }) => pinningOf(image) === how);
  const warn = (references: string[], what: string): void => {
    if (references.length > 0)
      tell(`warning: ${countOf(references.length, "reference")} ${what}: ${firstFew(references)}`);
  };
  warn(
    pinned("tag").map(({ image }) => quote(image)),
    "with a tag and no digest, whose content may change",
  );
  warn(
    pinned("unpullable").map(({ image, bundles }) => `${quote(image)} in bundle ${quote(bundles[0] ?? "")}`),
    "that cannot be pulled",
  );
  warn(
    emptyImagesOf(graphs, uses).map(({ bundle, entry }) => `the entry ${quote(entry)} in bundle ${quote(bundle)}`),
    "left empty in relatedImages, which makes oc-mirror fail",
  );
  if (flags.format === "json") return printJson({ images: uses });
  return print(uses.map(({ image }) => `${printable(image)}\n`).join(""));
}

async function ofSource(source: string, flags: ImagesFlags): Promise<Listed> {
  const { since } = flags;
  const signal = interruptSignal();
  const graphs = await graphsOfSource(source, "the catalog", flags, signal);
  const older = since && (await graphsOfSource(since, "the older catalog", { ...flags, counterpart: source }, signal));
  return { uses: await imagesOf(graphs, older || []), graphs };
}

async function ofCatalog(flags: ImagesFlags): Promise<Listed> {
  if (flags.catalog === undefined) throw new UsageError("give a SOURCE, or --catalog NAME");
  const reader = await openReader(flags);
  const listing = await reader.get(flags.catalog);
  const { name, status } = listing;
  const read = (revision: string, since: string | undefined): Promise<Listed> =>
    reader.read(listing, async (client) => {
      const uses = await client.images(name, { revision, since });
      const packages = uses.flatMap((use) => use.packages);
      return { uses, graphs: await client.graphs(name, packages, { revision }) };
    });
  if (flags.new && status.proposed) return read(status.proposed.digest, status.revision?.digest);
  if (flags.new) return (tell(`Catalog "${name}" holds no revision, so no image is new.`), { uses: [], graphs: [] });
  const { digest } = flags.revision ? findRevision(listing, flags.revision) : servedRevision(listing);
  return read(digest, flags.since && findRevision(listing, parseDigest(flags.since)).digest);
}
