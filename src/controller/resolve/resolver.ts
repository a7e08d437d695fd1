import type { Catalog } from "../../api/catalog.ts";
import { type FailureReport, reportOf } from "../../api/failure.ts";
import type { ExactSource, Source } from "../../api/source.ts";
import type { CatalogStatus } from "../../api/status.ts";
import { retryAt } from "../decide/attempt.ts";
import type { Request } from "./request.ts";
import { afterQuiet, backoffMs, earliest, nextPollAt } from "../schedule.ts";

/** What a source held when it was looked at. */
export type Resolved = { at: number } & ({ exact: ExactSource } | { failure: FailureReport });

export interface Look {
  /** The newest answer for the request's inputs, if this process has had one. */
  resolved?: Resolved;
  /** When to look again. */
  dueAt?: number;
}

export interface ResolverOptions {
  resolve(name: string, source: Source, previous: ExactSource | undefined, signal: AbortSignal): Promise<ExactSource>;
  onResolved(name: string, resolved: Resolved): void;
  now(): number;
  signal: AbortSignal;
}

interface Watch {
  inputs: string;
  uid: string;
  since: number;
  failures: number;
  resolved?: Resolved;
  running?: AbortController;
}

/**
 * Looks at sources in the background, so that a slow one delays no pin and no other Catalog.
 * It remembers only timing: losing that costs one look at most.
 */
export class Resolver {
  readonly #options: ResolverOptions;
  readonly #watches = new Map<string, Watch>();

  constructor(options: ResolverOptions) {
    this.#options = options;
    options.signal.addEventListener("abort", () => {
      for (const name of this.#watches.keys()) this.forget(name);
    });
  }

  /** Starts a look when one is due, and never waits for it. */
  look(catalog: Catalog, request: Request): Look {
    const now = this.#options.now();
    if (catalog.spec.suspend) {
      this.forget(catalog.metadata.name);
      return {};
    }
    if ("failure" in request) {
      this.forget(catalog.metadata.name);
      return { resolved: { at: now, failure: request.failure } };
    }
    const watch = this.#watchOf(catalog, request);
    const dueAt = watch.running ? undefined : dueAtOf(watch, catalog, request);
    if (dueAt === undefined || dueAt > now) return { resolved: watch.resolved, dueAt };
    void this.#resolve(catalog, request.source, watch);
    return { resolved: watch.resolved };
  }

  forget(name: string): void {
    this.#watches.get(name)?.running?.abort();
    this.#watches.delete(name);
  }

  #watchOf({ metadata: { name, uid } }: Catalog, { inputs }: Request): Watch {
    const known = this.#watches.get(name);
    if (known?.uid === uid && known.inputs === inputs) return known;
    this.forget(name);
    const watch = { uid, inputs, since: this.#options.now(), failures: 0 };
    this.#watches.set(name, watch);
    return watch;
  }

  async #resolve({ metadata: { name }, status }: Catalog, source: Source, watch: Watch): Promise<void> {
    const { signal } = (watch.running = new AbortController());
    const answer = await this.#options.resolve(name, source, previousOf(status, watch), signal).then(
      (exact) => ({ exact }),
      (error: unknown) => ({ failure: reportOf(error) }),
    );
    if (signal.aborted) return;
    watch.running = undefined;
    watch.failures = "failure" in answer ? watch.failures + 1 : 0;
    watch.resolved = { at: this.#options.now(), ...answer };
    this.#options.onResolved(name, watch.resolved);
  }
}

/** What may make a look conditional. A validator does not hold under other inputs, nor when it led a Job astray. */
function previousOf({ resolution, attempt }: CatalogStatus, { inputs }: Watch): ExactSource | undefined {
  const isCurrent = resolution?.inputs === inputs && attempt?.request === resolution.request;
  return isCurrent && attempt.failure?.retry !== "withBackoff" ? attempt.resolvedSource : undefined;
}

function dueAtOf(watch: Watch, { status, metadata }: Catalog, request: Request): number | undefined {
  const { resolved } = watch;
  const recorded = status.resolution?.inputs === request.inputs ? status.resolution : undefined;
  // The controller's own environment, such as its proxy, is mended by a restart, which changes no input.
  const mayBeMended =
    recorded?.failure?.retry === "withBackoff" || recorded?.failure?.reason === "InvalidConfiguration";
  if (!resolved && (!recorded || mayBeMended)) return afterQuiet(0, recorded?.failure);

  const lastAt = resolved?.at ?? watch.since;
  const failure = resolved ? ("failure" in resolved ? resolved.failure : undefined) : recorded?.failure;
  // A poll waits for the Job, or a source that moves faster than it unpacks would never be published.
  const unpacking = status.attempt?.job && !status.attempt.digest && !status.attempt.failedAt;
  // A retry looks at the source first, since what failed may be gone from it.
  const jobRetryAt = failure ? undefined : retryAt(status.attempt);
  const dueAt = earliest(
    failure?.retry === "withBackoff" ? lastAt + backoffMs(watch.failures, metadata.uid) : undefined,
    request.pollMs && !unpacking ? nextPollAt(lastAt, request.pollMs, metadata.uid) : undefined,
    jobRetryAt !== undefined && jobRetryAt > (resolved?.at ?? 0) ? jobRetryAt : undefined,
  );
  return dueAt === undefined ? undefined : afterQuiet(dueAt, failure);
}
