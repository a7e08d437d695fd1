import type { IncomingMessage } from "node:http";
import { Refusal } from "./refusal.ts";

const QUERIES = ["all", "metas", "packages", "findings", "diff", "graphs", "images"] as const;

export interface ContentRoute {
  name: (typeof QUERIES)[number] | "package";
  catalog: string;
  /** Absent for the served revision. */
  digest?: string;
  package?: string;
}

/** A route's name is also its label in metrics. */
export type Route =
  | ContentRoute
  | { name: "catalogs" }
  | { name: "catalog" | "upload"; catalog: string }
  | { name: "peer"; revision: string }
  | { name: "healthz" | "readyz" | "metrics" };

export interface Target {
  route: Route;
  parameters: URLSearchParams;
}

const READING = ["GET", "HEAD"];
const METHODS: Partial<Record<Route["name"], string[]>> = { upload: ["PUT"], peer: ["GET", "POST"] };

const PARAMETERS: Partial<Record<Route["name"], string[]>> = {
  metas: ["schema", "package", "name"],
  packages: ["q", "provides"],
  graphs: ["package"],
  images: ["since"],
  diff: ["from"],
};

export function targetOf({ url = "/" }: IncomingMessage): Target {
  // A request may name its target in full, as if to a proxy.
  const local = url.startsWith("/") ? url : url.replace(/^https?:\/\/[^/?]*/i, "");
  const mark = local.indexOf("?");
  const route = routeOf(segmentsOf(mark < 0 ? local : local.slice(0, mark)));
  if (!route) throw noSuchRoute();
  return { route, parameters: new URLSearchParams(mark < 0 ? "" : local.slice(mark + 1)) };
}

export function noSuchRoute(): Refusal {
  return new Refusal(404, "there is no such route; GET /catalogs lists the catalogs");
}

export function checkMethod({ name }: Route, method = ""): void {
  const allowed = METHODS[name] ?? READING;
  if (allowed.includes(method)) return;
  throw new Refusal(405, `this route takes ${allowed.join(" and ")} only`, { allow: allowed.join(", ") });
}

export function checkParameters({ route, parameters }: Target): void {
  const known = PARAMETERS[route.name] ?? [];
  for (const name of parameters.keys()) {
    if (known.includes(name)) continue;
    throw new Refusal(400, `unknown parameter "${name}"; this route takes ${known.join(", ") || "none"}`);
  }
}

function segmentsOf(path: string): string[] {
  const segments = path.split("/").slice(1);
  try {
    return path.includes("%") ? segments.map(decodeURIComponent) : segments;
  } catch {
    throw new Refusal(400, "the path has a malformed percent escape");
  }
}

function routeOf([root, name, ...rest]: string[]): Route | undefined {
  if (!name && rest.length === 0) {
    if (root === "catalogs") return { name: root };
    return root === "healthz" || root === "readyz" || root === "metrics" ? { name: root } : undefined;
  }
  if (!name) return undefined;
  if (root === "catalogs") return catalogRoute(name, rest);
  if (root === "uploads" && rest.length === 0) return { name: "upload", catalog: name };
  if (root === "peers" && name === "revisions" && rest[0] && rest.length === 1) {
    return { name: "peer", revision: rest[0] };
  }
  return undefined;
}

function catalogRoute(catalog: string, path: string[]): Route | undefined {
  if (path.length === 0) return { name: "catalog", catalog };
  return path[0] === "revisions"
    ? contentRoute(catalog, path[1], path.slice(2))
    : contentRoute(catalog, undefined, path);
}

function contentRoute(catalog: string, digest: string | undefined, path: string[]): ContentRoute | undefined {
  const [api, version, query, packageName] = path;
  if (api === "all.json" && path.length === 1) return { name: "all", catalog, digest };
  if (api !== "api" || version !== "v1") return undefined;
  if (query === "packages" && packageName && path.length === 4) {
    return { name: "package", catalog, digest, package: packageName };
  }
  const name = QUERIES.find((known) => known === query);
  return name && path.length === 3 ? { name, catalog, digest } : undefined;
}
