import { Failure } from "../api/failure.ts";
import type { Repository } from "./repository.ts";

/** One place that may hold an image. */
export interface Place {
  /** The tag or digest to ask it for. */
  version: string;
  repository: Repository;
  hasLogin: boolean;
  /** The same over plain HTTP, where that is allowed if HTTPS cannot be had. */
  fallback?: Repository;
}

type Operation<T> = (repository: Repository, version: string) => Promise<T>;

/** An image's mirrors and its own registry, asked in turn. */
export class Remote {
  #places: Place[];

  constructor(places: Place[]) {
    this.#places = places;
  }

  get hasLogin(): boolean {
    return this.#places.some(({ hasLogin }) => hasLogin);
  }

  /** The first place to succeed is asked first from then on, so a dead mirror costs its timeout once. */
  async first<T>(operation: Operation<T>): Promise<T> {
    const failures: Failure[] = [];
    for (const place of this.#places) {
      try {
        const result = await ask(place, operation);
        this.#places = [...new Set([place, ...this.#places])];
        return result;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        failures.push(error);
      }
    }
    throw combine(failures);
  }
}

async function ask<T>({ repository, fallback, version }: Place, operation: Operation<T>): Promise<T> {
  try {
    return await operation(repository, version);
  } catch (error) {
    if (!fallback || !(error instanceof Failure) || error.reason !== "SourceUnavailable") throw error;
    return operation(fallback, version).catch((second: unknown) => {
      if (!(second instanceof Failure) || second.reason !== "SourceUnavailable") throw second;
      throw new Failure(second.reason, `over HTTPS, ${error.message}. Over HTTP, ${second.message}`, second);
    });
  }
}

/** An image is NotFound only when every place says so. */
function combine(failures: Failure[]): Failure {
  const [only] = failures;
  if (only && failures.length === 1) return only;
  const mayHaveIt = failures.filter((failure) => failure.reason !== "NotFound");
  const reason = mayHaveIt[0]?.reason ?? "NotFound";
  const times = mayHaveIt.map((failure) => failure.notBefore);
  const notBefore = times.every((time) => time !== undefined) ? times.toSorted()[0] : undefined;
  const retry = failures.some((failure) => failure.retry === "withBackoff") ? "withBackoff" : "onChange";
  const each = failures.map(({ message }, index) => `(${index + 1}) ${message}`);
  return new Failure(reason, `every mirror and registry failed: ${each.join(". ")}`, { retry, notBefore });
}
