import { Command } from "commander";
import { narrowDiff } from "../../fbc/diff/diff.ts";
import { renderDiff } from "../../fbc/diff/text.ts";
import { compileFilter } from "../../fbc/filter/filter.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import {
  addCatalogFlags,
  type CatalogFlags,
  type FormatFlag,
  formatOption,
  sourceOnlyOptions,
} from "../flags/catalog.ts";
import { addGateFlags, type GateFlags, optionsNamed } from "../flags/gate.ts";
import { parseCatalogName, parseDigest, type ReaderFlags, readerOptions, refuseOptions } from "../flags/remote.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";
import { diffSources } from "../gate/diff-sources.ts";
import { manifestsIn } from "../gate/manifests.ts";
import { dangerOf, impactFields, refuseHarm } from "../impact.ts";
import { print, printJson } from "../output.ts";
import { renderImpact } from "../plan-text.ts";
import { type Comparison, diffKept } from "../remote/diff.ts";
import { UsageError } from "../usage-error.ts";

interface DiffFlags extends FormatFlag, CatalogFlags, ReaderFlags, GateFlags {
  catalog?: string;
  detail?: boolean;
  name?: string;
}

const EXAMPLES = `
With --catalog the arguments are digests, whole or abbreviated. With none it compares the served revision with the
proposed one; with one, that revision with the served one. The exit code is 0 whether or not they differ.

Examples:
  kubectl catalog diff --catalog community
  kubectl catalog diff --catalog community 9b1c04 --include 'cert-*' --detail
  catalog-unpacker diff registry.example/team/catalog:v1 registry.example/team/catalog:v2
  catalog-unpacker diff registry.example/team/catalog:v1 ./catalog -f extensions.yaml --fail-on-harm
  catalog-unpacker diff ./old ./new -f gitops --name team --source community=./community --fail-on-harm
  catalog-unpacker diff old.jsonl new.jsonl --format json | jq '.packages.removed'`;

export function diffCommand(): Command {
  const command = new Command("diff")
    .description("Show what changes from one catalog or revision to another, and what that does to extensions")
    .argument("[from]", SOURCE_HELP)
    .argument("[to]", "the same, for the newer catalog")
    .option("--catalog <name>", "compare revisions that this Catalog keeps", parseCatalogName)
    .option("--detail", "list every change instead of one screen of them")
    .option("--name <name>", "the name of the compared catalog, by which selectors and -f know it", parseCatalogName);
  addGateFlags(command, {
    filename: "their ClusterExtensions take the place of the cluster's",
    source: "another catalog that the cluster has",
  }).addOption(formatOption());
  command.hook("preAction", () => {
    const { catalog, filename } = command.opts<DiffFlags>();
    const naming = optionsNamed(command, "--name", "--source", "--priority");
    if (catalog === undefined) refuseOptions(command, readerOptions(), "needs --catalog");
    else
      refuseOptions(
        command,
        [...naming, ...sourceOnlyOptions("--include", "--exclude")],
        "cannot be used with --catalog",
      );
    if (filename === undefined) refuseOptions(command, naming, "needs -f");
  });
  for (const option of readerOptions()) command.addOption(option.helpGroup("With --catalog:"));
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(diff);
}

async function diff(from: string | undefined, to: string | undefined, flags: DiffFlags): Promise<void> {
  if (flags.catalog !== undefined) {
    const digests = [from, to].filter((argument) => argument !== undefined).map(digestOf);
    const given = await manifestsIn(flags.filename);
    return report(await diffKept(flags.catalog, digests, flags, given), flags);
  }
  if (from === undefined || to === undefined) throw new UsageError("give two SOURCEs, or --catalog NAME");
  if (flags.failOnHarm && flags.filename === undefined) {
    throw new UsageError("--fail-on-harm needs -f with the ClusterExtensions that must not be harmed");
  }
  const given = await manifestsIn(flags.filename);
  const signal = interruptSignal();
  return report(await diffSources([from, to], given, flags, signal), flags, signal);
}

function digestOf(argument: string): string {
  try {
    return parseDigest(argument);
  } catch {
    throw new UsageError("with --catalog the arguments are digests, or at least their first 4 digits");
  }
}

/** `--include` and `--exclude` narrow the changes but not the impact, or a narrow view would pass for a harmless update. */
async function report({ diff: whole, impact }: Comparison, flags: DiffFlags, signal?: AbortSignal): Promise<void> {
  const changes = narrowDiff(whole, compileFilter({ include: flags.include, exclude: flags.exclude }));
  const first = impact && (impact.total > 0 || dangerOf(impact)) ? `${renderImpact(impact, impact.total)}\n` : "";
  if (flags.format === "json") await printJson({ ...changes, ...impactFields(impact) }, signal);
  else await print(first + renderDiff(changes, flags), signal);
  if (flags.failOnHarm) refuseHarm("this update", impact);
}
