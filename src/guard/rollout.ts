// How the extensions fare after a publication, beside what was predicted.
import type { CatalogListing } from "../api/content.ts";
import { MAX_FOLLOWED, type Rollout } from "../api/status.ts";
import { type ExtensionPlan, isFailure } from "../plan/plan.ts";
import { planNamespaces } from "../plan/v0/plan.ts";
import { nameOf } from "../plan/v0/source.ts";
import { clip } from "../runtime/wording.ts";
import { reachesOlm } from "./account.ts";
import { impactOfMove } from "./move.ts";
import { planOfSurvey, type Survey, uses } from "./survey.ts";
import { namespacesSeeing, readSources } from "./v0/survey.ts";

const ERRORS_SHOWN = 5;
const MAX_ERROR_CHARACTERS = 1000;
const ORDER = { Stuck: 0, Progressing: 1, Arrived: 2 };

type Followed = NonNullable<Rollout["extensions"]>[number];

/** Of the served revision. Undefined while a catalog cannot be read, since nothing can be told then. */
export async function rolloutOf(survey: Survey, listing: CatalogListing): Promise<Rollout | undefined> {
  const { name, status } = listing;
  const digest = status.revision?.digest;
  const [v1, v0] = [await extensionPlans(survey, name), await subscriptionPlans(survey, name)];
  if (!digest || !reachesOlm(survey, name) || !v1 || !v0) return undefined;

  const isNew = status.rollout?.digest !== digest;
  const earlier = status.rollout?.extensions ?? [];
  const known = new Map(isNew ? [] : earlier.map((each) => [each.name, each]));
  // What the last rollout left unfinished is this one's to finish.
  const inherited = earlier.filter(({ state }) => state !== "Arrived").map((each) => each.name);
  const names = new Set([...known.keys(), ...inherited, ...(isNew ? await affectedBy(survey, listing) : [])]);
  const followed = [...v1, ...v0]
    .filter(({ plan, isMoved }) => names.has(plan.name) || isMoved)
    .map(({ plan }) => follow(plan, known.get(plan.name)))
    .sort((a, b) => ORDER[a.state] - ORDER[b.state]);
  const count = (wanted: Followed["state"]): number => followed.filter(({ state }) => state === wanted).length;
  const shown = followed
    .slice(0, MAX_FOLLOWED)
    .map((each, index) => (index < ERRORS_SHOWN ? each : { ...each, message: undefined }));
  return {
    digest,
    arrived: count("Arrived"),
    progressing: count("Progressing"),
    stuck: count("Stuck"),
    extensions: shown.length > 0 ? shown : undefined,
  };
}

/** `isMoved` says that this Catalog gives it a step. */
type Planned = { plan: ExtensionPlan; isMoved: boolean };

async function extensionPlans(survey: Survey, name: string): Promise<Planned[] | undefined> {
  const feed = survey.feeds.find((each) => each.name === name);
  if (!feed) return [];
  const extensions = survey.extensions.filter((extension) => uses(extension, feed));
  const { extensions: plans, unreadable } = await planOfSurvey({ ...survey, extensions });
  return unreadable
    ? undefined
    : plans.map((plan) => ({ plan, isMoved: plan.steps.some(({ catalog }) => catalog === name) }));
}

async function subscriptionPlans({ v0, read }: Survey, name: string): Promise<Planned[] | undefined> {
  const feed = v0.feeds.find(({ catalog }) => catalog === name);
  if (!feed) return [];
  const namespaces = namespacesSeeing(v0, feed);
  const [sources = []] = await readSources([v0.sources], namespaces, read);
  if (sources.some(({ terms, unreadable }) => unreadable && terms.name === feed.name)) return undefined;
  return planNamespaces(namespaces, sources).subscriptions.map((plan) => ({
    plan,
    isMoved: plan.steps.some(({ catalog }) => catalog === nameOf(feed.name)),
  }));
}

async function affectedBy(survey: Survey, listing: CatalogListing): Promise<string[]> {
  const { revision, history: [before] = [] } = listing.status;
  const move = revision && before && { from: before.digest, to: revision.digest };
  const { extensions = [] } = move ? await impactOfMove(survey, listing, move) : {};
  return [...extensions.map(({ name }) => name), ...(revision?.publication?.accepted?.names ?? [])];
}

function follow(plan: ExtensionPlan, known: Followed | undefined): Followed {
  const { name, installed, steps, outcome, error, isRollingOut, incomplete, message } = plan;
  const predicted = isFailure(outcome) ? outcome : (steps.at(-1)?.version ?? installed?.version);
  const why = error ?? (isFailure(outcome) ? message : undefined);
  const hasArrived = outcome === "UpToDate" && !isRollingOut && !incomplete;
  return {
    name,
    from: known ? known.from : installed?.version,
    predicted: known?.predicted ?? predicted,
    actual: installed?.version,
    state: why ? "Stuck" : hasArrived ? "Arrived" : "Progressing",
    message: why && clip(why, MAX_ERROR_CHARACTERS),
  };
}
