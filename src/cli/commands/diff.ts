import { Command } from "commander";
import { diffGraphs, narrowDiff } from "../../fbc/diff/diff.ts";
import { renderDiff } from "../../fbc/diff/text.ts";
import { compileFilter } from "../../fbc/filter/filter.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { countOf, quote } from "../../runtime/wording.ts";
import { byPackage, type OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import { impact as impactOf, isHarmed } from "../../plan/impact.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import {
  addCatalogFlags,
  type CatalogFlags,
  type FormatFlag,
  formatOption,
  sourceOnlyOptions,
} from "../flags/catalog.ts";
import {
  extensionsOption,
  parseCatalogName,
  parseDigest,
  type ReaderFlags,
  readerOptions,
  refuseOptions,
} from "../flags/remote.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";
import { dangerOf, extensionsIn, impactFields } from "../impact.ts";
import { print, printJson, tell } from "../output.ts";
import { renderImpact } from "../plan-text.ts";
import { type Comparison, diffKept } from "../remote/diff.ts";
import { graphsOfSource } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";

interface DiffFlags extends FormatFlag, CatalogFlags, ReaderFlags {
  catalog?: string;
  detail?: boolean;
  filename?: string;
  failOnHarm?: boolean;
}

const EXAMPLES = `
With --catalog the arguments are digests, whole or abbreviated. With none it compares the served revision with the
proposed one; with one, that revision with the served one. The exit code is 0 whether or not they differ.

Examples:
  kubectl catalog diff --catalog community
  kubectl catalog diff --catalog community 9b1c04 --include 'cert-*' --detail
  catalog-unpacker diff registry.example/team/catalog:v1 registry.example/team/catalog:v2
  catalog-unpacker diff registry.example/team/catalog:v1 ./catalog -f extensions.yaml --fail-on-harm
  catalog-unpacker diff old.jsonl new.jsonl --format json | jq '.packages.removed'`;

export function diffCommand(): Command {
  const command = new Command("diff")
    .description("Show what changes from one catalog or revision to another, and what that does to extensions")
    .argument("[from]", SOURCE_HELP)
    .argument("[to]", "the same, for the newer catalog")
    .option("--catalog <name>", "compare revisions that this Catalog keeps", parseCatalogName)
    .option("--detail", "list every change instead of one screen of them")
    .addOption(extensionsOption())
    .option("--fail-on-harm", "exit with 1 if an extension is harmed, or if that cannot be worked out")
    .addOption(formatOption());
  command.hook("preAction", () => {
    if (command.getOptionValue("catalog") === undefined) refuseOptions(command, readerOptions(), "needs --catalog");
    else refuseOptions(command, sourceOnlyOptions("--include", "--exclude"), "cannot be used with --catalog");
  });
  for (const option of readerOptions()) command.addOption(option.helpGroup("With --catalog:"));
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(diff);
}

async function diff(from: string | undefined, to: string | undefined, flags: DiffFlags): Promise<void> {
  const extensions = async (): Promise<Extension[] | undefined> =>
    flags.filename === undefined ? undefined : extensionsIn(flags.filename);
  if (flags.catalog !== undefined) {
    const digests = [from, to].filter((argument) => argument !== undefined).map(digestOf);
    return report(narrowed(await diffKept(flags.catalog, digests, flags, await extensions()), flags), flags);
  }
  if (from === undefined || to === undefined) throw new UsageError("give two SOURCEs, or --catalog NAME");
  if (flags.failOnHarm && flags.filename === undefined) {
    throw new UsageError("--fail-on-harm needs -f with the ClusterExtensions that must not be harmed");
  }
  const given = await extensions();
  const signal = interruptSignal();
  const before = await graphsOfSource(from, "the first catalog", { ...flags, counterpart: to }, signal);
  const after = await graphsOfSource(to, "the second catalog", { ...flags, counterpart: from }, signal);
  return report(compare(before, after, given), flags, signal);
}

function digestOf(argument: string): string {
  try {
    return parseDigest(argument);
  } catch {
    throw new UsageError("with --catalog the arguments are digests, or at least their first 4 digits");
  }
}

/** A SOURCE has neither a name nor labels, so every extension is taken to select it. */
function compare(before: PackageGraph[], after: PackageGraph[], extensions: Extension[] | undefined): Comparison {
  const only = (graphs: PackageGraph[]): OlmCatalog[] => [
    { name: "catalog", labels: {}, priority: 0, packages: byPackage(graphs) },
  ];
  const selecting = extensions?.map((extension) => ({ ...extension, selector: {} }));
  return {
    diff: diffGraphs(before, after),
    impact: selecting && { ...impactOf(selecting, only(before), only(after)), total: selecting.length },
  };
}

/** A narrower view must not pass for a harmless update, so harm outside it is still told. */
function narrowed({ diff: whole, impact }: Comparison, { include, exclude }: DiffFlags): Comparison {
  const keeps = compileFilter({ include, exclude });
  const hidden = impact?.extensions.filter((each) => !keeps(each.package) && isHarmed(each)) ?? [];
  if (hidden.length > 0) {
    const names = hidden.map(({ name }) => quote(name)).join(", ");
    tell(`warning: in packages that are left out here, it harms ${countOf(hidden.length, "extension")}: ${names}`);
  }
  return {
    diff: narrowDiff(whole, keeps),
    impact: impact && { ...impact, extensions: impact.extensions.filter((each) => keeps(each.package)) },
  };
}

async function report({ diff: changes, impact }: Comparison, flags: DiffFlags, signal?: AbortSignal): Promise<void> {
  const first = impact && (impact.total > 0 || dangerOf(impact)) ? `${renderImpact(impact, impact.total)}\n` : "";
  if (flags.format === "json") await printJson({ ...changes, ...impactFields(impact) }, signal);
  else await print(first + renderDiff(changes, flags), signal);
  if (!flags.failOnHarm) return;
  const danger = impact ? dangerOf(impact) : "cannot be checked for harm; pass -f with the ClusterExtensions";
  if (danger) throw new Error(`this update ${danger}`);
}
