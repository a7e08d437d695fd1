import { Command } from "commander";
import {
  addCatalogFlags,
  type CatalogFlags,
  type FormatFlag,
  formatOption,
  sourceOnlyOptions,
} from "../flags/catalog.ts";
import { addGateFlags, type GateFlags, optionsNamed } from "../flags/gate.ts";
import { parseCatalogName, type ReaderFlags, readerOptions, refuseOptions } from "../flags/remote.ts";
import { manifestsIn } from "../gate/manifests.ts";
import { planServed } from "../gate/plan-served.ts";
import { planSources } from "../gate/plan-sources.ts";
import { impactFields, refuseHarm } from "../impact.ts";
import { print, printJson, tell } from "../output.ts";
import { renderImpact, renderPlan } from "../plan-text.ts";

interface PlanFlags extends FormatFlag, CatalogFlags, ReaderFlags, GateFlags {
  proposed?: string[];
}

const EXAMPLES = `
Without --fail-on-harm the exit code is 0 whatever the outcomes. On a cluster an extension of -f keeps its live status;
elsewhere one with no status.install is planned as a new install.

Examples:
  kubectl catalog plan
  kubectl catalog plan --proposed community
  kubectl catalog plan -f gitops --fail-on-harm
  catalog-unpacker plan -f extensions.yaml --source high=./a --source one=registry.example/c:v1 --priority high=10
  catalog-unpacker plan -f extensions.yaml --server http://127.0.0.1:8080 -o json`;

export function planCommand(): Command {
  const command = new Command("plan")
    .description("Show what OLM will do with each ClusterExtension and Subscription, step by step")
    .option("--proposed <catalog>", "as if this Catalog's held revision were approved; may be repeated", addProposed);
  addGateFlags(command, {
    filename: "on a cluster, as if they were applied",
    source: "a catalog, in place of the cluster's",
  }).addOption(formatOption());
  for (const option of readerOptions()) command.addOption(option);
  command.hook("preAction", () => {
    const { source, filename, proposed } = command.opts<PlanFlags>();
    const named = (...flags: string[]): Command["options"] => optionsNamed(command, ...flags);
    if (!source && !proposed && filename === undefined)
      refuseOptions(command, named("--fail-on-harm"), "needs a change to check: -f, --proposed or --source");
    if (!source) return refuseOptions(command, [...named("--priority"), ...sourceOnlyOptions()], "needs --source");
    refuseOptions(command, named("--proposed", "--server", "--service-account"), "cannot be used with --source");
    if (filename !== undefined) refuseOptions(command, readerOptions(), "cannot be used with both -f and --source");
  });
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(plan);
}

async function plan(flags: PlanFlags): Promise<void> {
  const given = await manifestsIn(flags.filename);
  const { plan: result, impact } = await (flags.source ? planSources : planServed)(given, flags);
  if (flags.format === "json") await printJson({ ...impactFields(impact), ...result });
  else {
    const parts = [impact && renderImpact(impact, impact.total), result.extensions.length > 0 && renderPlan(result)];
    await print(parts.filter(Boolean).join("\n"));
    if (result.extensions.length === 0 && (!given || given.catalogs.length > 0))
      tell("No ClusterExtensions or Subscriptions found.");
  }
  if (flags.failOnHarm) refuseHarm("this change", impact);
}

function addProposed(text: string, earlier: string[] = []): string[] {
  return [...earlier, parseCatalogName(text)];
}
