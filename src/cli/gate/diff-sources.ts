import { diffGraphs } from "../../fbc/diff/diff.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import { countSubscriptions } from "../../guard/v0/account.ts";
import { matchedBy, NAME_LABEL, type OlmCatalog } from "../../plan/catalog.ts";
import { impactOnNamespaces } from "../../plan/v0/impact.ts";
import { type Namespace, namespacesOf } from "../../plan/v0/namespace.ts";
import { nameOf } from "../../plan/v0/source.ts";
import { resolve } from "../../plan/resolve.ts";
import { assumingInstalled, type GivenExtension, runTrials, type Trial } from "../../plan/trial.ts";
import type { OlmManifests } from "../../standalone/olm-manifests.ts";
import { Inspection } from "../bundles/inspect.ts";
import type { CatalogFlags } from "../flags/catalog.ts";
import type { GateFlags } from "../flags/gate.ts";
import type { Comparison } from "../remote/diff.ts";
import { graphsOfSource } from "../source-graphs.ts";
import { UsageError } from "../usage-error.ts";
import { termsByName } from "./manifests.ts";
import {
  catalogOf,
  catalogsOfSources,
  contentsOf,
  namesWithoutSource,
  refuseStrayPriority,
  UNFILTERED,
} from "./sources.ts";
import { comparedSource, sourcesOf } from "./subscriptions.ts";

type Flags = GateFlags & CatalogFlags & { name?: string };
type Sides<T> = [before: T, after: T];
type TrialOf = (extension: GivenExtension) => Trial;

/** Compares two SOURCEs. With manifests, `--include` and `--exclude` are left to the caller, as they must hide no harm. */
export async function diffSources(
  sources: Sides<string>,
  given: OlmManifests | undefined,
  flags: Flags,
  signal: AbortSignal,
): Promise<Comparison> {
  if (!given) return { diff: diffGraphs(...(await readSides(sources, flags, signal))) };
  const others = await otherCatalogs(given, flags, signal);
  const trialsUnder = trialsBeside(others, given, flags);
  const compared = given.v0.subscriptions.length > 0 ? comparedSource(given.v0, flags) : "";
  const cut = await readSides(sources, { ...flags, include: undefined, exclude: undefined }, signal);
  let trials = given.extensions.map(trialsUnder(cut));

  // A cut catalog is what OLM gets, unless the extension cannot have come from it.
  const isCutAway = ({ extension, before }: Trial): boolean => resolve(extension, before).end.kind !== "settled";
  if (flags.filter !== undefined && trials.some(isCutAway)) {
    const whole = trialsUnder(await readSides(sources, { ...flags, ...UNFILTERED }, signal));
    trials = given.extensions.map((extension, index) => {
      const trial = trials[index];
      return trial && !isCutAway(trial) ? trial : whole(extension);
    });
  }
  const all = [...sources, ...(flags.source?.values() ?? [])];
  const inspection = new Inspection(flags, { sources: all, crds: given.crds, signal });
  const namespaces = namespacesOf(given.v0);
  const [before = [], after = []] = cut.map((graphs) =>
    sourcesOf(given.v0, contentsOf(others).set(compared, graphs), flags),
  );
  const v0 = { ...impactOnNamespaces(namespaces, { before, after }), total: countUsers(namespaces, compared) };
  return { diff: diffGraphs(...cut), impact: await inspection.impact(runTrials(trials, v0)) };
}

/** With none, a mistyped `--name` would pass for an update that harms nothing. */
function countUsers(namespaces: Namespace[], name: string): number {
  return countSubscriptions(namespaces.filter((it) => it.subscriptions.some(({ source }) => nameOf(source) === name)));
}

async function readSides([from, to]: Sides<string>, flags: Flags, signal: AbortSignal): Promise<Sides<PackageGraph[]>> {
  return [
    await graphsOfSource(from, "the first catalog", { ...flags, counterpart: to }, signal),
    await graphsOfSource(to, "the second catalog", { ...flags, counterpart: from }, signal),
  ];
}

/** Reads the cluster's other catalogs, which stay as they are while the compared one changes. */
async function otherCatalogs(given: OlmManifests, flags: Flags, signal: AbortSignal): Promise<OlmCatalog[]> {
  const { name, source } = flags;
  const terms = termsByName(name || source ? given.catalogs : []);
  const unclaimed = namesWithoutSource(flags, terms);
  if (name && source?.has(name)) throw new UsageError(`--name and --source both name ${quote(name)}`);
  if (!name && unclaimed.length > 0) {
    const names = firstFew(unclaimed.map(quote));
    throw new UsageError(`-f has catalogs with no --source: ${names}; say with --name which catalog is compared`);
  }
  refuseStrayPriority(flags, name);
  return (await catalogsOfSources({ ...flags, ...UNFILTERED }, terms, signal)).filter((it) => it.name !== name);
}

function trialsBeside(
  others: OlmCatalog[],
  given: OlmManifests,
  flags: Flags,
): (sides: Sides<PackageGraph[]>) => TrialOf {
  const { name, source } = flags;
  const terms = termsByName(name ? given.catalogs : []);
  return (sides) => {
    const [old, updated] = sides.map((graphs) => [catalogOf(name ?? "catalog", graphs, flags, terms)]);
    return (declared) => {
      // With no name it has no labels either, so each extension is taken to select it unless it names another.
      const isOpen = !name && !source?.has(declared.selector.matchLabels?.[NAME_LABEL] ?? "");
      const rest = isOpen ? matchedBy(declared, others) : others;
      const [before, after] = [rest.concat(old ?? []), rest.concat(updated ?? [])];
      return { extension: assumingInstalled(isOpen ? { ...declared, selector: {} } : declared, before), before, after };
    };
  };
}
