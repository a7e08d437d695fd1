import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import { messageOf } from "../api/failure.ts";
import type { Limits } from "../fbc/limits.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import type { Installation } from "../ports/installation.ts";
import type { Jobs } from "../ports/jobs.ts";
import { COMMIT, VERSION } from "../runtime/build.ts";
import type { Store } from "../store/store.ts";
import { sendBundle } from "./content/bundle.ts";
import type { Content } from "./content/content.ts";
import { findCatalog, sendCatalog, sendCatalogs } from "./content/listings.ts";
import { answerRegistry, registryError } from "./content/registry.ts";
import type { Authorizer } from "./http/authorization.ts";
import type { Downloads } from "./http/downloads.ts";
import { HttpError } from "./http/http-error.ts";
import { sendJson } from "./http/respond.ts";
import { checkMethod, checkParameters, isRegistry, noSuchRoute, type Target, targetOf } from "./http/routes.ts";
import type { RecordRequest } from "./metrics.ts";
import type { AnswerPage } from "./page/read-only.ts";
import { answerProbe, type Probes } from "./probes.ts";
import type { Copies } from "./replication/copies.ts";
import { answerPeer } from "./replication/peer-routes.ts";
import type { SharedBundles } from "./replication/shared-bundles.ts";
import { answerJob } from "./upload/uploads.ts";

export interface HandlerParts {
  store: Store;
  copies: Copies;
  bundles: SharedBundles;
  content: Content;
  downloads: Downloads;
  catalogs: Catalogs;
  jobs: Jobs;
  authorizer: Authorizer;
  limits: Limits;
  peerTimeoutMs: number;
  readCatalogSource?: Installation["readCatalogSource"];
  /** Absent when they have a port of their own. */
  probes?: Probes;
  page?: AnswerPage;
  record: RecordRequest;
  log: Logger;
}

/** Never rejects. */
export async function handleRequest(response: ServerResponse, parts: HandlerParts): Promise<void> {
  const start = performance.now();
  let target: Target | undefined;
  response.on("close", () =>
    parts.record(target?.route.name ?? "unknown", response, (performance.now() - start) / 1000),
  );
  try {
    target = targetOf(response.req);
    checkMethod(target.route, response.req.method);
    await dispatch(response, target, parts);
  } catch (error) {
    if (!(error instanceof HttpError)) {
      const { name: route, ...names } = target?.route ?? {};
      parts.log.error({ route, ...names, cause: messageOf(error) }, "a request failed");
    }
    // Once the head has gone, only a cut connection tells the reader that the body is not whole.
    if (response.headersSent) response.destroy();
    else
      refuse(
        response,
        error instanceof HttpError ? error : new HttpError(500, "the server failed, and logs why"),
        target,
      );
  }
}

function refuse(response: ServerResponse, refusal: HttpError, target: Target | undefined): void {
  const { status, message, headers } = refusal;
  const answer = target && isRegistry(target.route) ? registryError(refusal) : { body: { message }, headers };
  sendJson(response, status, answer.body, answer.headers);
}

/** The CLI cannot reach another CatalogSource's gRPC, since the API server's proxy speaks only HTTP/1.1. */
async function sendSource(
  response: ServerResponse,
  key: string,
  { authorizer, readCatalogSource }: HandlerParts,
): Promise<void> {
  if (!readCatalogSource) throw noSuchRoute();
  await authorizer.requireToken(response.req, key);
  const graphs = await readCatalogSource(key).catch((error: unknown) => {
    throw new HttpError(502, messageOf(error));
  });
  sendJson(response, 200, { graphs });
}

function dispatch(response: ServerResponse, target: Target, parts: HandlerParts): Promise<void> {
  const { route, parameters } = target;
  switch (route.name) {
    case "healthz":
    case "readyz":
    case "metrics":
      if (!parts.probes) throw noSuchRoute();
      return answerProbe(response, route.name, parts.probes);
    case "upload":
      return answerJob(response, route.catalog, parts);
    case "peer":
    case "peer-chunks":
      return answerPeer(response, route, parameters, parts);
    case "peer-bundles":
      return parts.authorizer.requireReplica(response.req).then(() => parts.bundles.answerPeer(response, route.uid));
    case "bundle":
      checkParameters(target);
      return sendBundle(response, route, parameters, parts);
    case "source":
      return sendSource(response, route.key, parts);
    case "registry":
    case "manifests":
    case "blobs":
    case "tags":
      return answerRegistry(response, route, parameters, parts);
    case "ui":
      if (!parts.page) throw new HttpError(404, 'in a cluster, "kubectl catalog ui" shows the web page');
      return parts.page(response, route.path, parameters);
    case "version":
      return Promise.resolve(sendJson(response, 200, { version: VERSION, commit: COMMIT }));
    case "catalogs":
      checkParameters(target);
      return sendCatalogs(response, parts);
    case "catalog":
      checkParameters(target);
      return sendCatalog(response, findCatalog(parts.catalogs, route.catalog), parts);
    default:
      checkParameters(target);
      return parts.content.send(response, route, parameters);
  }
}
