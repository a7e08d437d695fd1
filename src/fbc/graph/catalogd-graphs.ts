import { linesOf } from "../../runtime/lines.ts";
import type { PackageGraph } from "./graph.ts";
import { graphsOfLines } from "./served-graphs.ts";

/** GETs a path below a ClusterCatalog's `status.urls.base`. Gives undefined for a 404, and throws for other refusals. */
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
  const body = await get("/api/v1/all");
  if (!body) throw new Error("its server has no content for it (404)");
  return graphsOfLines(linesOf(body), packages);
}
