import { setTimeout as sleep } from "node:timers/promises";
import { linesOf } from "../../runtime/lines.ts";
import type { PackageGraph } from "./graph.ts";
import { graphsOfLines } from "./served-graphs.ts";

/** Only catalogd's leader has content, and any other replica answers 404. With two, one in a million reads fails. */
const TRIES = 20;
const BETWEEN_TRIES_MS = 50;

/**
 * GETs a path below a ClusterCatalog's `status.urls.base`. Gives undefined for a 404, and throws for other refusals.
 * After a 404 it must not use the same connection, which leads to the same replica.
 */
export type GetContent = (path: string) => Promise<AsyncIterable<Buffer> | undefined>;

/** The graphs of some packages of a ClusterCatalog. They may lack `defaultChannel`, which OLM never reads. */
export async function graphsOfCatalogd(get: GetContent, packages: ReadonlySet<string>): Promise<PackageGraph[]> {
  const graphs: PackageGraph[] = [];
  for (const name of packages) {
    const body = await get(`/api/v1/metas?package=${encodeURIComponent(name)}`);
    // catalogd has this route only behind a feature gate, which is off by default.
    if (!body) return graphsOfAll(get, packages);
    graphs.push(...(await graphsOfLines(linesOf(body), new Set([name]))));
  }
  return graphs;
}

async function graphsOfAll(get: GetContent, packages: ReadonlySet<string>): Promise<PackageGraph[]> {
  for (let tries = 1; tries <= TRIES; tries++) {
    const body = await get("/api/v1/all");
    if (body) return graphsOfLines(linesOf(body), packages);
    await sleep(BETWEEN_TRIES_MS);
  }
  throw new Error("its server has no content for it (404)");
}
