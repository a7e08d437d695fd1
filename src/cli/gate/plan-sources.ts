import type { Extension } from "../../plan/extension.ts";
import { countSubscriptions } from "../../guard/v0/account.ts";
import type { Plan } from "../../plan/plan.ts";
import { impactOnNamespaces } from "../../plan/v0/impact.ts";
import { namespacesOf } from "../../plan/v0/namespace.ts";
import { planNamespaces } from "../../plan/v0/plan.ts";
import { type GivenExtension, hasPackage, runTrials, type Trial } from "../../plan/trial.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import type { OlmManifests } from "../../standalone/olm-manifests.ts";
import { Inspection } from "../bundles/inspect.ts";
import type { CatalogFlags } from "../flags/catalog.ts";
import type { GateFlags } from "../flags/gate.ts";
import type { ClusterFlags } from "../flags/remote.ts";
import type { Assessment } from "../impact.ts";
import { openReader } from "../remote/reader.ts";
import { liveObjects } from "../remote/survey.ts";
import { termsByName } from "./manifests.ts";
import { catalogsOfSources, contentsOf, refuseStrayPriority, UNFILTERED } from "./sources.ts";
import { sourcesOf } from "./subscriptions.ts";

export interface JudgedPlan {
  plan: Plan;
  impact?: Assessment;
}

/** There are no earlier catalogs, so the impact is from the installed bundles to where the plan takes them. */
export async function planSources(
  given: OlmManifests | undefined,
  flags: GateFlags & CatalogFlags & ClusterFlags,
): Promise<JudgedPlan> {
  refuseStrayPriority(flags);
  const { kubeconfig, context } = flags;
  const reader = given ? undefined : await openReader({ kubeconfig, context });
  const { extensions = [], v0 } = reader?.cluster ? await liveObjects(reader.cluster) : (given ?? {});
  const [terms, signal] = [termsByName(given?.catalogs), interruptSignal()];
  const catalogs = await catalogsOfSources(flags, terms, signal);
  const sources = [...(flags.source?.values() ?? [])];
  const inspection = new Inspection(flags, { reader, sources, crds: given?.crds, signal });
  const [namespaces, after] = v0 ? [namespacesOf(v0), sourcesOf(v0, contentsOf(catalogs), flags)] : [[], []];
  const result = await inspection.plan(extensions, catalogs, planNamespaces(namespaces, after));
  if (!flags.failOnHarm) return { plan: result };

  const isCut = (flags.include ?? flags.exclude ?? flags.filter) && extensions.some((it) => !hasPackage(it, catalogs));
  const whole = isCut ? await catalogsOfSources({ ...flags, ...UNFILTERED }, terms, signal) : catalogs;
  const trials = extensions.map((extension: GivenExtension): Trial => {
    const after = hasPackage(extension, catalogs) ? catalogs : whole;
    if (!hasPackage(extension, after)) return { extension, before: after, after };
    return { extension, earlier: stayingPut(extension), before: [], after, mustSettle: true };
  });
  const onSubscriptions = impactOnNamespaces(namespaces, { before: [], after, mustSettle: () => true });
  const impact = runTrials(trials, { ...onSubscriptions, total: countSubscriptions(namespaces) });
  return { plan: result, impact: await inspection.impact(impact) };
}

/** Stands for an extension before a change where nothing tells what its spec was. */
export function stayingPut(extension: Extension): Extension {
  return { ...extension, version: extension.installed?.version, channels: [] };
}
