import type { ServerResponse } from "node:http";
import type { KnownBundleFacts } from "../../bundle/inspect/ports.ts";
import type { Bundles } from "../../ports/bundles.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Authorizer } from "../http/authorization.ts";
import { HttpError } from "../http/http-error.ts";
import { sendJson } from "../http/respond.ts";
import type { BundleRoute } from "../http/routes.ts";
import { findCatalog } from "./listings.ts";

interface Parts {
  catalogs: Catalogs;
  authorizer: Authorizer;
  bundles: Bundles;
}

/** What a Job has learnt of one bundle. It tells what is installed and may have needed a login, so it is never open. */
export async function sendBundle(
  response: ServerResponse,
  route: BundleRoute,
  parameters: URLSearchParams,
  { catalogs, authorizer, bundles }: Parts,
): Promise<void> {
  const catalog = findCatalog(catalogs, route.catalog);
  await authorizer.requireKnownReader(response.req, catalog);
  const [{ uid }, image] = [catalog.metadata, parameters.get("image") ?? ""];
  const pull = (await bundles.pulls(uid, route.digest, [image])).get(image);
  const facts = pull && "digest" in pull ? await bundles.facts(uid, pull.digest) : undefined;
  const known: KnownBundleFacts | undefined =
    pull && "failure" in pull ? { failure: pull.failure } : facts && { facts };
  if (!known) throw new HttpError(404, "that bundle has not been looked into for this revision");
  sendJson(response, 200, known);
}
