import type { IncomingMessage } from "node:http";
import { HttpError } from "./http-error.ts";

const QUERIES = ["all", "metas", "packages", "findings", "diff", "graphs", "images"] as const;

export interface ContentRoute {
  name: (typeof QUERIES)[number] | "package" | "icon";
  catalog: string;
  /** Absent for the served revision. */
  digest?: string;
  package?: string;
}

export interface BundleRoute {
  name: "bundle";
  catalog: string;
  digest: string;
}

export interface PeerRoute {
  name: "peer" | "peer-chunks";
  revision: string;
}

/** The pull half of the OCI distribution API. */
export type RegistryRoute =
  { name: "registry" } | { name: "manifests" | "blobs" | "tags"; repository: string; reference: string };

/** A route's name is also its label in metrics. */
export type Route =
  | ContentRoute
  | { name: "catalogs" | "version" }
  | { name: "catalog" | "upload"; catalog: string }
  | BundleRoute
  | PeerRoute
  | { name: "peer-bundles"; uid: string }
  | { name: "source"; key: string }
  | RegistryRoute
  | { name: "ui"; path: string }
  | { name: "healthz" | "readyz" | "metrics" };

export interface Target {
  route: Route;
  parameters: URLSearchParams;
}

const READING = ["GET", "HEAD"];
const METHODS: Partial<Record<Route["name"], string[]>> = {
  upload: ["GET", "PUT"],
  peer: ["GET", "POST"],
  "peer-chunks": ["POST"],
  "peer-bundles": ["POST"],
};

const PARAMETERS: Partial<Record<Route["name"], string[]>> = {
  metas: ["schema", "package", "name"],
  packages: ["q", "provides"],
  graphs: ["package"],
  images: ["since"],
  diff: ["from"],
  bundle: ["image"],
};

export function targetOf({ url = "/" }: IncomingMessage): Target {
  // A request may name its target in full, as if to a proxy.
  const local = url.startsWith("/") ? url : url.replace(/^https?:\/\/[^/?]*/i, "");
  const mark = local.indexOf("?");
  const route = routeOf(segmentsOf(mark < 0 ? local : local.slice(0, mark)));
  if (!route) throw noSuchRoute();
  return { route, parameters: new URLSearchParams(mark < 0 ? "" : local.slice(mark + 1)) };
}

export function isRegistry(route: Route): route is RegistryRoute {
  return route.name === "registry" || "repository" in route;
}

export function noSuchRoute(): HttpError {
  return new HttpError(404, "there is no such route; GET /catalogs lists the catalogs");
}

export function checkMethod({ name }: Route, method = ""): void {
  const allowed = METHODS[name] ?? READING;
  if (allowed.includes(method)) return;
  throw new HttpError(405, `this route takes ${allowed.join(" and ")} only`, { allow: allowed.join(", ") });
}

export function checkParameters({ route, parameters }: Target): void {
  const known = PARAMETERS[route.name] ?? [];
  for (const name of parameters.keys()) {
    if (known.includes(name)) continue;
    throw new HttpError(400, `unknown parameter "${name}"; this route takes ${known.join(", ") || "none"}`);
  }
}

function segmentsOf(path: string): string[] {
  const segments = path.split("/").slice(1);
  try {
    return path.includes("%") ? segments.map(decodeURIComponent) : segments;
  } catch {
    throw new HttpError(400, "the path has a malformed percent escape");
  }
}

function routeOf([root, name, ...rest]: string[]): Route | undefined {
  if (root === "v2") return name ? registryRoute([name, ...rest]) : { name: "registry" };
  if (root === "ui") return { name: "ui", path: name === undefined ? "" : ["", name, ...rest].join("/") };
  if (!name && rest.length === 0) {
    if (root === "catalogs" || root === "version") return { name: root };
    return root === "healthz" || root === "readyz" || root === "metrics" ? { name: root } : undefined;
  }
  if (!name) return undefined;
  if (root === "catalogs") return catalogRoute(name, rest);
  if (root === "sources" && rest.length === 1) return { name: "source", key: `${name}/${rest[0]}` };
  if (root === "uploads" && rest.length === 0) return { name: "upload", catalog: name };
  if (root === "peers" && name === "bundles" && rest[0]) return { name: "peer-bundles", uid: rest[0] };
  if (root === "peers" && name === "revisions" && rest[0]) {
    if (rest.length === 1) return { name: "peer", revision: rest[0] };
    if (rest.length === 2 && rest[1] === "chunks") return { name: "peer-chunks", revision: rest[0] };
  }
  return undefined;
}

/** The routes that only a push uses pass for those of a blob, so that they are refused for their method. */
function registryRoute(path: string[]): RegistryRoute | undefined {
  const at = path.findLastIndex(
    (segment, index) => index < path.length - 1 && /^(manifests|blobs|tags)$/.test(segment),
  );
  const name = (["manifests", "blobs", "tags"] as const).find((kind) => kind === path[at]);
  return name && { name, repository: path.slice(0, at).join("/"), reference: path.slice(at + 1).join("/") };
}

function catalogRoute(catalog: string, path: string[]): Route | undefined {
  if (path.length === 0) return { name: "catalog", catalog };
  return path[0] === "revisions"
    ? contentRoute(catalog, path[1], path.slice(2))
    : contentRoute(catalog, undefined, path);
}

function contentRoute(catalog: string, digest: string | undefined, path: string[]): Route | undefined {
  const [api, version, query, packageName] = path;
  if (api === "all.json" && path.length === 1) return { name: "all", catalog, digest };
  if (api !== "api" || version !== "v1") return undefined;
  if (query === "packages" && packageName && path.length === 4) {
    return { name: "package", catalog, digest, package: packageName };
  }
  if (query === "packages" && packageName && path.length === 5 && path[4] === "icon") {
    return { name: "icon", catalog, digest, package: packageName };
  }
  if (query === "bundle" && digest && path.length === 3) return { name: "bundle", catalog, digest };
  const name = QUERIES.find((known) => known === query);
  return name && path.length === 3 ? { name, catalog, digest } : undefined;
}
