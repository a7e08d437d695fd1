import { Command, InvalidArgumentError } from "commander";
import { quote } from "../../runtime/wording.ts";
import { byPackage, type OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import { type Account, type KnownAccount, reachesOlm } from "../../guard/account.ts";
import { type Plan, plan as planOf } from "../../plan/plan.ts";
import { planOfSurvey, withRevision } from "../../guard/survey.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import {
  addCatalogFlags,
  type CatalogFlags,
  type FormatFlag,
  formatOption,
  sourceOnlyOptions,
} from "../flags/catalog.ts";
import { extensionsOption, parseCatalogName, type ReaderFlags, readerOptions, refuseOptions } from "../flags/remote.ts";
import { extensionsIn } from "../impact.ts";
import { print, printJson, tell } from "../output.ts";
import { renderPlan } from "../plan-text.ts";
import { openReader } from "../remote/reader.ts";
import { accountAt, surveyOf } from "../remote/survey.ts";
import { graphsOfSource } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";

interface PlanFlags extends FormatFlag, CatalogFlags, ReaderFlags {
  filename?: string;
  source?: Map<string, string>;
  priority?: Map<string, number>;
  proposed?: string[];
}

const EXAMPLES = `
The exit code is 0 whatever the outcomes. An extension with no status.install is a new install.

Examples:
  kubectl catalog plan
  kubectl catalog plan --proposed community
  kubectl catalog plan -f new-extension.yaml
  catalog-unpacker plan -f extensions.yaml --source high=./a --source one=registry.example/c:v1 --priority high=10
  catalog-unpacker plan -f extensions.yaml --server http://127.0.0.1:8080 -o json`;

export function planCommand(): Command {
  const command = new Command("plan")
    .description("Show what OLM will do with each ClusterExtension, step by step")
    .addOption(extensionsOption())
    .option("--proposed <catalog>", "as if this Catalog's held revision were approved; may be repeated", addProposed)
    .option("--source <name=source>", "a catalog, in place of the cluster's; may be repeated", addSource)
    .option("--priority <name=number>", "the priority of a --source (default: 0); may be repeated", addPriority)
    .addOption(formatOption());
  for (const option of readerOptions()) command.addOption(option);
  command.hook("preAction", () => {
    const { source, filename } = command.opts<PlanFlags>();
    const named = (...flags: string[]): Command["options"] =>
      command.options.filter(({ long = "" }) => flags.includes(long));
    if (!source) return refuseOptions(command, [...named("--priority"), ...sourceOnlyOptions()], "needs --source");
    refuseOptions(command, named("--proposed", "--server", "--service-account"), "cannot be used with --source");
    if (filename !== undefined) refuseOptions(command, readerOptions(), "cannot be used with both -f and --source");
  });
  return addCatalogFlags(command).addHelpText("after", EXAMPLES).action(plan);
}

async function plan(flags: PlanFlags): Promise<void> {
  const given = flags.filename === undefined ? undefined : await extensionsIn(flags.filename);
  const result = flags.source ? await planSources(flags.source, given, flags) : await planServed(given, flags);
  if (flags.format === "json") return printJson(result);
  if (result.extensions.length > 0) return print(renderPlan(result));
  if (!given) tell("No ClusterExtensions found.");
}

async function planSources(
  sources: Map<string, string>,
  given: Extension[] | undefined,
  flags: PlanFlags,
): Promise<Plan> {
  const stray = [...(flags.priority?.keys() ?? [])].find((name) => !sources.has(name));
  if (stray) throw new UsageError(`--priority names ${quote(stray)}, but no --source has that name`);
  const { kubeconfig, context } = flags;
  const extensions = given ?? orRefuse(await accountAt(await openReader({ kubeconfig, context }))).extensions;
  const signal = interruptSignal();
  const catalogs: OlmCatalog[] = [];
  for (const [name, source] of sources) {
    const graphs = await graphsOfSource(source, `catalog ${quote(name)}`, flags, signal);
    catalogs.push({ name, labels: {}, priority: flags.priority?.get(name) ?? 0, packages: byPackage(graphs) });
  }
  return planOf(extensions, catalogs);
}

async function planServed(given: Extension[] | undefined, flags: PlanFlags): Promise<Plan> {
  const reader = await openReader(flags);
  let survey = surveyOf(reader, orRefuse(await accountAt(reader, given)));
  for (const name of flags.proposed ?? []) {
    const listing = await reader.get(name);
    const { proposed } = listing.status;
    if (!proposed) tell(`Catalog "${name}" has no proposed revision, so it is taken as it is served.`);
    else if (!reachesOlm(survey, name)) tell(`Catalog "${name}" is not offered to OLM, so it has no part in the plan.`);
    survey = withRevision(survey, name, proposed?.digest);
  }
  if (survey.offers.length === 0) tell("warning: OLM is offered no catalog; a Catalog needs spec.olm for that");
  return planOfSurvey(survey);
}

function orRefuse(account: Account): KnownAccount {
  if (account.kind === "known") return account;
  if (account.kind === "unreadable") throw new Error(account.why);
  throw new Error("this cluster has no ClusterExtension resource; install OLM v1, or pass -f with manifests");
}

function addProposed(text: string, earlier: string[] = []): string[] {
  return [...earlier, parseCatalogName(text)];
}

function addSource(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const [, name, source] = /^([a-z0-9][-.a-z0-9]*)=(.+)$/s.exec(text) ?? [];
  // Commander would repeat the argument, and an address may hold a token.
  if (!name || !source)
    throw new UsageError("write --source NAME=SOURCE with NAME in lower case, as in community=./catalog");
  if (earlier.has(name)) throw new UsageError(`--source has the name ${quote(name)} twice; give each its own`);
  return earlier.set(name, source);
}

function addPriority(text: string, earlier = new Map<string, number>()): Map<string, number> {
  const [, name, number] = /^([^=]+)=([-+]?\d{1,10})$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write NAME=NUMBER, as in community=10.");
  return earlier.set(name, Number(number));
}
