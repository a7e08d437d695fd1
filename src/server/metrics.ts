import { COMMIT, VERSION } from "../runtime/build.ts";
import type { ServerResponse } from "node:http";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Store } from "../store/store.ts";

/** By nginx's convention, for a caller that left before it was answered. */
const CALLER_LEFT = 499;

export type RecordRequest = (route: string, response: ServerResponse, seconds: number) => void;

export function registerMetrics(registry: Registry, store: Store): RecordRequest {
  const registers = [registry];
  registry.registerMetric(
    new Gauge({
      name: "catalog_unpacker_store_bytes",
      help: "The size of the revisions on this replica's volume.",
      registers: [],
      collect() {
        this.set(store.bytes());
      },
    }),
  );
  const help = "Always 1. Its labels say what is running.";
  const build = new Gauge({ name: "catalog_unpacker_build_info", help, labelNames: ["version", "commit"], registers });
  build.set({ version: VERSION, commit: COMMIT }, 1);
  const requests = new Counter({
    name: "catalog_unpacker_http_requests_total",
    help: "Requests, by route and status code.",
    labelNames: ["route", "code"],
    registers,
  });
  const durations = new Histogram({
    name: "catalog_unpacker_http_request_duration_seconds",
    help: "The time from a request's head to the last byte of its answer.",
    labelNames: ["route"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers,
  });
  return (route, response, seconds) => {
    requests.inc({ route, code: response.headersSent ? response.statusCode : CALLER_LEFT });
    durations.observe({ route }, seconds);
  };
}
