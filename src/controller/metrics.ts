import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Catalog } from "../api/catalog.ts";
import { durationMs } from "../api/fields.ts";
import { pollIntervalOf } from "../api/source.ts";
import { isForOlm } from "../api/spec.ts";
import { type CatalogStatus, conditionOf, OFFERED, ROLLED_OUT } from "../api/status.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import type { Resolved } from "./resolve/resolver.ts";

const PREFIX = "catalog_unpacker_";

/** One term of leadership, as the metrics see it. */
export interface Term {
  since: number;
  queueDepth(): number;
}

/** The reconciler's metrics. They outlive a term of leadership, because a registry takes each name once. */
export class ControllerMetrics {
  term: Term | undefined;
  readonly #now: () => number;
  readonly #failures: Counter<"reason">;
  readonly #unpackSeconds: Histogram;
  readonly #polledAt = new Map<string, number>();
  readonly #startedAt = new Map<string, number>();

  constructor(registry: Registry, catalogs: Catalogs, now: () => number) {
    this.#now = now;
    const registers = [registry];
    this.#failures = new Counter({
      name: `${PREFIX}failures_total`,
      help: "Failures to resolve or to unpack a source, by reason.",
      labelNames: ["reason"],
      registers,
    });
    this.#unpackSeconds = new Histogram({
      name: `${PREFIX}unpack_duration_seconds`,
      help: "The time from the start of an attempt to its stored revision.",
      buckets: [1, 2, 5, 10, 30, 60, 300, 1800],
      registers,
    });
    const gauge = (name: string, help: string, value: () => number): void => {
      const metric: Gauge = new Gauge({ name: PREFIX + name, help, registers, collect: () => metric.set(value()) });
    };
    const perCatalog = (name: string, help: string, valueOf: (catalog: Catalog) => number | undefined): void => {
      const collect = (): void => {
        metric.reset();
        for (const catalog of catalogs.list()) {
          const value = valueOf(catalog);
          if (value !== undefined) metric.set({ catalog: catalog.metadata.name }, value);
        }
      };
      const metric = new Gauge({ name: PREFIX + name, help, labelNames: ["catalog"], registers, collect });
    };
    gauge("leader", "1 on the replica that reconciles.", () => Number(this.term !== undefined));
    gauge("queue_depth", "Catalogs that wait to be reconciled.", () => this.term?.queueDepth() ?? 0);
    perCatalog("catalog_ready", "1 when the Catalog is Ready.", (catalog) => holds(catalog, "Ready"));
    perCatalog("catalog_serving", "1 when readers get a revision.", (catalog) => holds(catalog, "Serving"));
    perCatalog(
      "catalog_offered_to_olm",
      "1 when OLM has the served revision of a Catalog that is meant for it.",
      (catalog) => (isForOlm(catalog.spec) ? holds(catalog, OFFERED) : undefined),
    );
    perCatalog("revision_held", "1 while a revision awaits approval.", (catalog) => Number(!!heldOf(catalog)));
    perCatalog("revision_held_since_timestamp_seconds", "Since when some revision has been held.", (catalog) => {
      const heldAt = heldOf(catalog)?.heldAt;
      return heldAt === undefined ? undefined : Date.parse(heldAt) / 1000;
    });
    perCatalog(
      "revision_held_harmed_extensions",
      "How many installed extensions the held revision would harm.",
      (catalog) => (heldOf(catalog) ?? catalog.status.offering)?.impact?.harmed,
    );
    perCatalog(
      "catalog_rolled_out",
      "1 when all extensions that the last update affects have arrived.",
      (catalog) => conditionOf(catalog.status, ROLLED_OUT) && holds(catalog, ROLLED_OUT),
    );
    perCatalog("rollout_stuck_extensions", "How many of those have an error.", ({ status }) => status.rollout?.stuck);
    perCatalog("poll_interval_seconds", "The interval of a Catalog that is polled.", pollSeconds);
    perCatalog(
      "last_successful_poll_age_seconds",
      "The time since the source last answered, or else since this replica became the leader.",
      ({ metadata }) => this.term && (now() - (this.#polledAt.get(metadata.name) ?? this.term.since)) / 1000,
    );
  }

  resolved(name: string, resolved: Resolved): void {
    if ("failure" in resolved) this.#failures.inc({ reason: resolved.failure.reason });
    else this.#polledAt.set(name, resolved.at);
  }

  written(name: string, before: CatalogStatus, after: CatalogStatus): void {
    for (const purpose of ["attempt", "restore"] as const) {
      const { failedAt, failure } = after[purpose] ?? {};
      if (failure && failedAt && failedAt !== before[purpose]?.failedAt) this.#failures.inc({ reason: failure.reason });
    }
    const startedAt = this.#startedAt.get(name);
    if (after.attempt?.job !== before.attempt?.job) {
      this.#startedAt.set(name, this.#now());
    } else if (startedAt !== undefined && after.attempt?.digest && !before.attempt?.digest) {
      this.#unpackSeconds.observe((this.#now() - startedAt) / 1000);
    }
  }

  forget(name: string): void {
    this.#polledAt.delete(name);
    this.#startedAt.delete(name);
  }
}

function holds({ status }: Catalog, type: string): number {
  return Number(conditionOf(status, type)?.status === "True");
}

function heldOf({ status: { proposed } }: Catalog): CatalogStatus["proposed"] {
  return proposed?.reason === "AwaitingApproval" ? proposed : undefined;
}

function pollSeconds({ spec }: Catalog): number | undefined {
  const interval = pollIntervalOf(spec.source);
  return interval === undefined || spec.suspend ? undefined : durationMs(interval) / 1000;
}
