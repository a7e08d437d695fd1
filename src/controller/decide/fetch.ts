import { type Recipe, recipeOf } from "../../api/recipe.ts";
import type { ExactSource } from "../../api/source.ts";
import { type CatalogStatus, isUnfinished, keptRevisions } from "../../api/status.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { Sources } from "../../unpack/dispatch.ts";
import type { Request } from "../resolve/request.ts";
import type { Resolved } from "../resolve/resolver.ts";
import { type AttemptFacts, advance, newAttempt } from "./attempt.ts";
import { propose } from "./overtaken.ts";

export interface FetchFacts extends Omit<AttemptFacts, "retryBy"> {
  request: Request;
  resolution: Resolved | undefined;
  suspended: boolean;
  sources: Pick<Sources, "identity">;
}

export function keyOf(exact: ExactSource, { filter }: Request, sources: FetchFacts["sources"]): string {
  return hashOf(sources.identity(exact), filter);
}

/** Decides what to fetch. A revision that arrives is only proposed; whether it is served is decided apart. */
export function decideFetch(before: CatalogStatus, facts: FetchFacts): CatalogStatus {
  const { request, resolution: resolved, job } = facts;
  const status = resolved ? noteResolved(before, resolved, facts) : withBasis(before, request);
  const { attempt, resolution } = status;
  if (!attempt || attempt.digest) return status;
  if (facts.suspended || attempt.request !== request.hash) {
    return isUnfinished(attempt) ? { ...status, attempt: { ...attempt, job: undefined } } : status;
  }
  if (resolution?.inputs !== request.inputs) return status;

  const retryBy = resolved && "exact" in resolved ? resolved.at : 0;
  const next = advance(attempt, { ...facts, retryBy, job: job?.name === attempt.job ? job : undefined });
  if (!next.digest || !job?.result) return { ...status, attempt: next };
  return propose({ ...status, attempt: next }, { ...job.result.revision, ...recipeOf(next), url: "" }, facts.now);
}

/** Version 0.1 recorded no basis. */
function withBasis(status: CatalogStatus, { inputs, basis }: Request): CatalogStatus {
  return status.resolution?.inputs === inputs ? { ...status, resolution: { ...status.resolution, basis } } : status;
}

function noteResolved(before: CatalogStatus, resolved: Resolved, { request, sources, now }: FetchFacts): CatalogStatus {
  const status: CatalogStatus = {
    ...before,
    resolution: {
      request: request.hash,
      inputs: request.inputs,
      basis: request.basis,
      failure: "failure" in resolved ? resolved.failure : undefined,
    },
    lastHandledRefresh: request.refresh ?? before.lastHandledRefresh,
  };
  if ("failure" in resolved) return status;

  const key = keyOf(resolved.exact, request, sources);
  const recipe = { key, resolvedSource: resolved.exact, filter: request.filter, request: request.hash };
  const { attempt } = status;
  // The change that a stalled attempt waits for may have come while the source could not be resolved.
  const mayHaveChanged =
    before.resolution?.inputs !== request.inputs ||
    (before.resolution.failure !== undefined && attempt?.failure?.retry === "onChange");
  const deservesRetry = attempt?.failedAt && mayHaveChanged;
  if (attempt?.key === key && !deservesRetry) return withRecipe(status, recipe);

  const kept = keptRevisions(status).find((revision) => revision.key === key);
  const next = { ...status, attempt: { ...newAttempt(recipe, attempt), digest: kept?.digest } };
  return kept ? withRecipe(propose(next, kept, now), recipe) : next;
}

/** The way to the same content may change, as with a new pull secret, and a restore needs the newest. */
function withRecipe(status: CatalogStatus, recipe: Recipe): CatalogStatus {
  const update = <T extends Recipe>(item: T): T => (item.key === recipe.key ? { ...item, ...recipe } : item);
  return {
    ...status,
    attempt: status.attempt && update(status.attempt),
    revision: status.revision && update(status.revision),
    proposed: status.proposed && update(status.proposed),
    overtaken: status.overtaken?.map(update),
    history: status.history?.map(update),
  };
}
