import type { Catalog } from "../../api/catalog.ts";
import { type FailureReport, invalidSource, reportOf } from "../../api/failure.ts";
import { type ExactSource, exactSource, type Source } from "../../api/source.ts";
import type { CatalogStatus } from "../../api/status.ts";
import type { Request } from "./request.ts";

/** What a source held when it was resolved. */
export type Resolved = { at: number } & ({ exact: ExactSource } | { failure: FailureReport });

/** What this process knows about resolving one request. */
export interface Resolving {
  since: number;
  /** In a row. */
  failures: number;
  latest?: Resolved;
  isRunning?: boolean;
}

export interface ResolverOptions {
  resolve(name: string, source: Source, previous: ExactSource | undefined, signal: AbortSignal): Promise<ExactSource>;
  onResolved(name: string, resolution: Resolved): void;
  now(): number;
  signal: AbortSignal;
}

/**
 * Resolves sources in the background, so that a slow one delays no pin and no other Catalog.
 * It remembers only timing: losing that costs one request to the source at most.
 */
export class Resolver {
  readonly #options: ResolverOptions;
  readonly #entries = new Map<string, { uid: string; inputs: string; state: Resolving; stop: AbortController }>();

  constructor(options: ResolverOptions) {
    this.#options = options;
    options.signal.addEventListener("abort", () => {
      for (const name of this.#entries.keys()) this.forget(name);
    });
  }

  /** Drops what was known, and ends what was under way, for any other request of this Catalog. */
  stateOf({ metadata: { name, uid }, spec }: Catalog, request: Request): Resolving {
    const known = this.#entries.get(name);
    if (known?.uid === uid && known.inputs === request.inputs && !spec.suspend) return known.state;
    this.forget(name);
    const state = { since: this.#options.now(), failures: 0 };
    if (spec.suspend) return state;
    if ("failure" in request) return { ...state, latest: { at: state.since, failure: request.failure } };
    this.#entries.set(name, { uid, inputs: request.inputs, state, stop: new AbortController() });
    return state;
  }

  async resolve({ metadata: { name }, status }: Catalog, request: Request): Promise<void> {
    const entry = this.#entries.get(name);
    if (!entry || "failure" in request) return;
    const { state, stop } = entry;
    entry.state = { ...state, isRunning: true };
    const answer = await this.#options
      .resolve(name, request.source, previousOf(status, request), stop.signal)
      .then(requireFit)
      .then(
        (exact) => ({ exact }),
        (error: unknown) => ({ failure: reportOf(error) }),
      );
    if (stop.signal.aborted) return;
    const latest = { at: this.#options.now(), ...answer };
    entry.state = { since: state.since, failures: "failure" in answer ? state.failures + 1 : 0, latest };
    this.#options.onResolved(name, latest);
  }

  forget(name: string): void {
    this.#entries.get(name)?.stop.abort();
    this.#entries.delete(name);
  }
}

/** Pinning makes a source longer, as when a digest takes a tag's place, and the status must still hold it. */
function requireFit(exact: ExactSource): ExactSource {
  const issue = exactSource.safeParse(exact).error?.issues.find(({ code }) => code === "too_big");
  if (issue)
    throw invalidSource(`once resolved, source.${issue.path.join(".")} is too long for the status; shorten it`);
  return exact;
}

/** What may make the request conditional. An ETag does not hold under other inputs, nor when it misled a Job. */
function previousOf({ resolution, attempt }: CatalogStatus, { inputs }: Request): ExactSource | undefined {
  const isCurrent = resolution?.inputs === inputs && attempt?.request === resolution.request;
  return isCurrent && attempt.failure?.retry !== "withBackoff" ? attempt.resolvedSource : undefined;
}
