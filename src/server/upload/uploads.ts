import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { type FailureReport, messageOf, reportOf } from "../../api/failure.ts";
import type { Catalogs, Job, Jobs } from "../../controller/ports.ts";
import type { Limits } from "../../fbc/limits.ts";
import type { Manifest } from "../../store/archive.ts";
import { BadArchive, oversized } from "../../store/bad-archive.ts";
import type { Store } from "../../store/store.ts";
import { tokenOf } from "../http/authorization.ts";
import { requireSynced } from "../content/listings.ts";
import { Refusal } from "../http/refusal.ts";
import { sendJson } from "../http/respond.ts";

interface Parts {
  store: Store;
  catalogs: Catalogs;
  jobs: Jobs;
  limits: Limits;
  log: Logger;
}

export async function receiveUpload(response: ServerResponse, catalog: string, parts: Parts): Promise<void> {
  try {
    const { revision } = await storeUpload(response.req, catalog, parts);
    parts.log.info({ catalog, digest: revision.digest, bytes: revision.bytes }, "stored an upload");
    sendJson(response, 201, revision);
  } catch (error) {
    const { status, report } = explain(error);
    parts.log.warn({ catalog, status, cause: messageOf(error) }, "refused an upload");
    sendJson(response, status, report, error instanceof Refusal ? error.headers : undefined);
  }
}

async function storeUpload(request: IncomingMessage, catalogName: string, parts: Parts): Promise<Manifest> {
  const { store, catalogs, jobs, limits } = parts;
  const job = await identify(request, parts);
  requireCurrent(job, catalogName, catalogs);
  if (Number(request.headers["content-length"]) > limits.unpackedBytes) throw oversized(limits.unpackedBytes);
  const manifest = await store.receive(request, {
    maxBytes: limits.unpackedBytes,
    accept({ revision }) {
      // The token is not reviewed again, because it may expire during a long upload.
      requireCurrent(job, catalogName, catalogs);
      return { catalogUid: job.catalog.uid, digest: revision.digest, key: job.key };
    },
  });
  await jobs
    .note(job, { revision: manifest.revision, hints: manifest.hints })
    .catch(unavailable("the result cannot be noted on the Job", parts));
  return manifest;
}

async function identify(request: IncomingMessage, parts: Parts): Promise<Job> {
  const token = tokenOf(request);
  if (!token) throw new Refusal(401, "an upload needs its Job's bearer token");
  requireSynced(parts.catalogs);
  const job = await parts.jobs.identify(token).catch(unavailable("the token cannot be checked", parts));
  if (job === "invalid") throw new Refusal(401, "the token is not valid");
  if (job === "stranger") throw new Refusal(403, "the token does not belong to a live unpack Job");
  return job;
}

function requireCurrent(job: Job, catalogName: string, catalogs: Catalogs): void {
  const catalog = catalogs.get(catalogName);
  if (job.catalog.name !== catalogName || (catalog && catalog.metadata.uid !== job.catalog.uid)) {
    throw new Refusal(403, `the token belongs to a Job of another Catalog than "${catalogName}"`);
  }
  if (job.name !== catalog?.status.attempt?.job && job.name !== catalog?.status.restore?.job) {
    throw new Refusal(409, `this is not the current Job of Catalog "${catalogName}"`);
  }
}

function unavailable(what: string, { log }: Parts): (error: unknown) => never {
  return (error) => {
    log.warn({ cause: messageOf(error) }, what);
    throw new Refusal(503, `${what} for now`);
  };
}

function explain(error: unknown): { status: number; report: FailureReport } {
  const refused = (status: number, message: string): { status: number; report: FailureReport } => ({
    status,
    report: { reason: "UploadFailed", message: `the upload was refused: ${message}`, retry: "withBackoff" },
  });
  if (error instanceof Refusal) return refused(error.status, error.message);
  if (error instanceof BadArchive) {
    if (error.fault !== "oversized") return refused(error.fault === "mismatch" ? 422 : 400, error.message);
    const message = `${error.message}; filter its packages or raise the limit`;
    return { status: 413, report: { reason: "LimitExceeded", message, retry: "onChange" } };
  }
  if (reportOf(error).reason !== "StorageFull") return refused(500, "the server could not store it, and logs why");
  const message = "the server's volume is full; enlarge it, lower historyLimit or delete a Catalog";
  return { status: 507, report: { reason: "StorageFull", message, retry: "withBackoff" } };
}
