import { Command } from "commander";
import type { Diff } from "../../api/content.ts";
import { diffGraphs } from "../../fbc/diff/diff.ts";
import { renderDiff } from "../../fbc/diff/text.ts";
import { formatFinding, isError } from "../../fbc/findings.ts";
import type { PackageGraph } from "../../fbc/graph.ts";
import { countOf } from "../../fbc/wording.ts";
import { UnreadableFiles } from "../../fbc/pipeline/unreadable.ts";
import { addCatalogFlags, type CatalogFlags, type FormatFlag, formatOption } from "../flags/catalog.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { print, printJson } from "../output.ts";
import { withCatalog } from "../read-source.ts";
import { diffKept } from "../remote/diff.ts";
import { parseCatalogName, parseDigest, type ReaderFlags, readerOptions } from "../flags/remote.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";
import { UsageError } from "../usage-error.ts";

interface DiffFlags extends FormatFlag, CatalogFlags, ReaderFlags {
  catalog?: string;
  detail?: boolean;
}

const EXAMPLES = `
With --catalog the arguments are digests, whole or abbreviated. With none it compares the served revision with the
proposed one; with one, that revision with the served one. The exit code is 0 whether or not they differ.

Examples:
  kubectl catalog diff --catalog community
  kubectl catalog diff --catalog community 9b1c04 --detail
  catalog-unpacker diff registry.example/team/catalog:v1 registry.example/team/catalog:v2
  catalog-unpacker diff registry.example/team/catalog:v1 ./catalog --include etcd --detail
  catalog-unpacker diff old.jsonl new.jsonl --format json | jq '.packages.removed'`;

export function diffCommand(): Command {
  const command = new Command("diff")
    .description("Show what changes from one catalog to another, or from one revision to another")
    .argument("[from]", SOURCE_HELP)
    .argument("[to]", "the same, for the newer catalog")
    .option("--catalog <name>", "compare revisions that this Catalog keeps", parseCatalogName)
    .option("--detail", "list every change instead of one screen of them")
    .addOption(formatOption());
  const sourceOnly = addCatalogFlags(new Command()).options.filter(({ long }) => long !== "--ca-file");
  command.hook("preAction", () => {
    const hasCatalog = command.getOptionValue("catalog") !== undefined;
    const misplaced = (hasCatalog ? sourceOnly : readerOptions()).find(
      (option) => command.getOptionValueSource(option.attributeName()) === "cli",
    );
    if (misplaced) throw new UsageError(`${misplaced.long} ${hasCatalog ? "cannot be used with" : "needs"} --catalog`);
  });
  for (const option of readerOptions()) command.addOption(option.helpGroup("With --catalog:"));
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(diff);
}

async function diff(from: string | undefined, to: string | undefined, flags: DiffFlags): Promise<void> {
  if (flags.catalog !== undefined) {
    const digests = [from, to].filter((argument) => argument !== undefined).map(digestOf);
    return printDiff(await diffKept(flags.catalog, digests, flags), flags);
  }
  if (from === undefined || to === undefined) throw new UsageError("give two SOURCEs, or --catalog NAME");
  return diffSources(from, to, flags);
}

function digestOf(argument: string): string {
  try {
    return parseDigest(argument);
  } catch {
    throw new UsageError("with --catalog the arguments are digests, or at least their first 4 digits");
  }
}

function printDiff(diff: Diff, { format, detail }: DiffFlags, signal?: AbortSignal): Promise<void> {
  return format === "json" ? printJson(diff, signal) : print(renderDiff(diff, { detail }), signal);
}

async function diffSources(from: string, to: string, flags: DiffFlags): Promise<void> {
  const signal = interruptSignal();
  const before = await graphsOf(from, "first", flags, signal);
  await printDiff(diffGraphs(before, await graphsOf(to, "second", flags, signal)), flags, signal);
}

/** Messages say which catalog by its position, because an address may hold a token. */
async function graphsOf(
  source: string,
  position: string,
  flags: CatalogFlags,
  signal: AbortSignal,
): Promise<PackageGraph[]> {
  const which = `the ${position} catalog`;
  try {
    return await withCatalog(source, flags, signal, ({ findings, graphs }) => {
      const errors = findings.filter(isError).length;
      if (errors > 0) process.stderr.write(`warning: ${which} has ${countOf(errors, "finding")}; run validate\n`);
      for (const finding of findings) {
        if (!isError(finding)) process.stderr.write(`in ${which}: ${formatFinding(finding)}\n`);
      }
      return graphs;
    });
  } catch (error) {
    if (error instanceof UnreadableFiles) error.message = `in ${which}: ${error.message}`;
    throw error;
  }
}
