import { createHash } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Catalog } from "../../api/catalog.ts";
import { type CatalogListing, listingOf } from "../../api/content.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Authorizer } from "../http/authorization.ts";
import type { Downloads } from "../http/downloads.ts";
import { HttpError } from "../http/http-error.ts";
import { compressedOnDemand, sendAnswer } from "../http/representation.ts";

export const VARY_BY_TOKEN = "Accept-Encoding, Authorization, X-Catalog-Token";

interface Parts {
  catalogs: Catalogs;
  authorizer: Authorizer;
  downloads: Downloads;
}

export function requireSynced(catalogs: Catalogs): void {
  if (!catalogs.synced()) throw new HttpError(503, "the server is starting and has not listed the catalogs yet");
}

export function findCatalog(catalogs: Catalogs, name: string): Catalog {
  requireSynced(catalogs);
  const catalog = catalogs.get(name);
  if (!catalog) throw new HttpError(404, `there is no catalog "${name}"; GET /catalogs lists them`);
  return catalog;
}

/** Leaves out the catalogs that the caller may not read. */
export async function sendCatalogs(
  response: ServerResponse,
  { catalogs, authorizer, downloads }: Parts,
): Promise<void> {
  requireSynced(catalogs);
  const all = catalogs.list().toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const readable: CatalogListing[] = [];
  // One at a time, so that a request cannot set off hundreds of reviews at once.
  for (const catalog of all) if (await authorizer.mayRead(response.req, catalog)) readable.push(listingOf(catalog));
  await sendListing(response, { catalogs: readable }, downloads);
}

export async function sendCatalog(
  response: ServerResponse,
  catalog: Catalog,
  { authorizer, downloads }: Parts,
): Promise<void> {
  await authorizer.requireReader(response.req, catalog);
  await sendListing(response, listingOf(catalog), downloads);
}

/** What is installed, and who decided what, is for those who may read the Catalog. */
const PRIVATE_KEYS = new Set(["names", "extensions", "user", "manager", "comment", "promotedFrom"]);

/** A URL's query may hold a signature. */
function withoutSecrets(key: string, value: unknown): unknown {
  if (PRIVATE_KEYS.has(key)) return undefined;
  const isAddress = (key === "url" || key === "repository") && typeof value === "string";
  return isAddress ? value.replace(/^([a-z+]+:\/\/)?[^/]*@/, "$1").replace(/[?#].*/, "") : value;
}

function sendListing(response: ServerResponse, value: unknown, downloads: Downloads): Promise<void> {
  const body = Buffer.from(`${JSON.stringify(value, withoutSecrets)}\n`);
  const etag = `"sha256:${createHash("sha256").update(body).digest("hex")}"`;
  const answer = compressedOnDemand("application/json", { etag, bytes: body.length, read: () => [body] });
  return sendAnswer(response, answer, { "cache-control": "private, no-cache", vary: VARY_BY_TOKEN }, { downloads });
}
