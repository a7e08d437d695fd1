import { isDeepStrictEqual } from "node:util";
import { type CatalogListing, listingOf } from "../../api/content.ts";
import { type KnownAccount, reachesOlm } from "../../guard/account.ts";
import { heldFor, onTheirWay } from "../../guard/move.ts";
import { readOffers, withRevision } from "../../guard/survey.ts";
import type { OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import { countSubscriptions } from "../../guard/v0/account.ts";
import { readSources } from "../../guard/v0/survey.ts";
import { impactOnNamespaces } from "../../plan/v0/impact.ts";
import { planNamespaces } from "../../plan/v0/plan.ts";
import { assumingInstalled, type GivenExtension, hasPackage, runTrials, type Trial } from "../../plan/trial.ts";
import type { OlmManifests } from "../../standalone/olm-manifests.ts";
import { Inspection } from "../bundles/inspect.ts";
import type { GateFlags } from "../flags/gate.ts";
import type { ReaderFlags } from "../flags/remote.ts";
import { tell } from "../output.ts";
import { openReader, type Reader } from "../remote/reader.ts";
import { accountAt, orRefuse, readingOnce, surveyOf } from "../remote/survey.ts";
import { byName, termsByName } from "./manifests.ts";
import { type Present, withSpec, withTerms } from "./overlay.ts";
import { type JudgedPlan, stayingPut } from "./plan-sources.ts";
import { editedSubscriptions, withManifests } from "./subscriptions.ts";

/** Plans a cluster or a server with `-f` applied and `--proposed` approved. The impact is from how it is now. */
export async function planServed(
  given: OlmManifests | undefined,
  flags: GateFlags & ReaderFlags & { proposed?: string[] },
): Promise<JudgedPlan> {
  const reader = await openReader(flags);
  const found = reader.cluster || !given ? await accountAt(reader) : undefined;
  const isLive = found !== undefined && !(given && found.kind === "absent");
  const now = orRefuse(isLive ? found : await accountAt(reader, { extensions: [], v0: given?.v0 }));
  const terms = termsByName(given?.catalogs);
  const applied = terms.size > 0 ? withTerms(now, terms.values(), await presentAt(reader)) : now;
  const v0 = isLive && given ? withManifests(now.v0, given.v0) : now.v0;
  const { account: next, held } = await approving(reader, { ...applied, v0 }, flags.proposed ?? []);
  if (next.offers.length + next.v0.sources.length === 0)
    tell("warning: OLM is offered no catalog; a Catalog needs spec.olm or spec.catalogSource for that");

  const edits = isLive ? laidOver(now.extensions, given?.extensions) : (given?.extensions ?? []).map(notLive);
  const extensions = edits.map(({ extension }) => extension);
  const { read } = readingOnce(surveyOf(reader, { ...now, extensions }));
  const after = await readOffers(next.offers, extensions, read);
  const inspection = new Inspection(flags, { reader, revisions: await revisionsOf(reader, next), crds: given?.crds });
  const { namespaces } = next.v0;
  const [sourcesNow = [], sourcesNext = []] = await readSources([now.v0.sources, next.v0.sources], namespaces, read);
  const result = await inspection.plan(extensions, after, planNamespaces(namespaces, sourcesNext));
  if (!flags.failOnHarm && !flags.proposed && !(isLive && given)) return { plan: result };

  const served = await readOffers(now.offers, [...now.extensions, ...extensions], read);
  const before = isDeepStrictEqual(served.map(normal), after.map(normal)) ? after : served;
  const trials = edits.map(({ extension, earlier }): Trial => {
    if (!earlier) return trialOfUnseen(extension, before, after, isLive);
    const mustSettle = held.has(extension.name) || !isDeepStrictEqual(earlier, extension);
    return { extension, earlier, before, after, mustSettle };
  });
  const earlier = new Map(now.v0.namespaces.map((it) => [it.name, it]));
  for (const { name } of namespaces)
    if (!earlier.has(name)) earlier.set(name, { name, subscriptions: [], csvs: [], progress: {} });
  const edited = editedSubscriptions(earlier, namespaces);
  const onSubscriptions = impactOnNamespaces(namespaces, {
    before: sourcesNow,
    after: sourcesNext,
    earlier,
    mustSettle: (name) => held.has(name) || (!isLive && !flags.proposed) || edited.has(name),
  });
  const total = countSubscriptions(namespaces);
  const impact = await inspection.impact(runTrials(trials, { ...onSubscriptions, total }));
  const affected = extensions.filter(({ name }) => impact.extensions.some((each) => each.name === name));
  impact.doubts.push(...onTheirWay(now.offers, affected));
  return { plan: result, impact: flags.failOnHarm || trials.length + total > 0 ? impact : undefined };
}

async function revisionsOf(reader: Reader, { offers, v0 }: KnownAccount): Promise<[CatalogListing, string][]> {
  const places = [...offers, ...v0.sources].flatMap(({ content }) => ("revision" in content ? content : []));
  return Promise.all(places.map(async ({ catalog, revision }) => [await reader.get(catalog), revision]));
}

interface Edit {
  extension: GivenExtension;
  earlier?: Extension;
}

function notLive(extension: GivenExtension): Edit {
  return { extension };
}

function laidOver(live: readonly Extension[], given: readonly GivenExtension[] = []): Edit[] {
  const manifests = byName("ClusterExtension", given);
  const edits = live.map((earlier) => {
    const manifest = manifests.get(earlier.name);
    manifests.delete(earlier.name);
    return { earlier, extension: manifest ? withSpec(earlier, manifest) : earlier };
  });
  // The cluster shows that these are not installed, whatever their manifests leave open.
  return [...edits, ...[...manifests.values()].map((extension) => notLive({ ...extension, hasNoStatus: false }))];
}

/** For an extension that only `-f` tells of. A cluster has all of its catalogs, and a server may have only some. */
function trialOfUnseen(declared: GivenExtension, before: OlmCatalog[], after: OlmCatalog[], isLive: boolean): Trial {
  if (isLive && !declared.installed) return { extension: declared, before: [], after, mustSettle: true };
  const extension = before === after ? declared : assumingInstalled(declared, before);
  const mustSettle = isLive || hasPackage(extension, after);
  const earlier = mustSettle && extension.installed ? stayingPut(extension) : extension;
  return { extension, earlier, before, after, mustSettle };
}

function normal({ unavailable = false, ...catalog }: OlmCatalog): OlmCatalog {
  return { ...catalog, unavailable };
}

/** `held` names the extensions for whose sake those revisions are held. */
async function approving(
  reader: Reader,
  start: KnownAccount,
  names: string[],
): Promise<{ account: KnownAccount; held: Set<string> }> {
  let account = start;
  const held: string[] = [];
  for (const name of names) {
    const { status } = await reader.get(name);
    const { proposed } = status;
    if (!proposed) tell(`Catalog "${name}" has no proposed revision, so it is taken as it is served.`);
    else if (!reachesOlm(account, name))
      tell(`Catalog "${name}" is not offered to OLM, so it has no part in the plan.`);
    else held.push(...heldFor(status, proposed.digest));
    account = withRevision(account, name, proposed?.digest);
  }
  return { account, held: new Set(held) };
}

async function presentAt(reader: Reader): Promise<Present> {
  const { cluster } = reader;
  if (!cluster) return { listings: await reader.list(), specOf: () => undefined };
  const [catalogs = [], clusterCatalogs = []] = await Promise.all([cluster.catalogs(), cluster.clusterCatalogs()]);
  return {
    listings: catalogs.map(listingOf),
    specOf: (kind, name) =>
      (kind === "Catalog" ? catalogs : clusterCatalogs).find(({ metadata }) => metadata.name === name)?.spec,
  };
}
