import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { type FailureReport, messageOf, reportOf } from "../../api/failure.ts";
import type { RevisionSummary } from "../../api/status.ts";
import type { Limits } from "../../fbc/limits.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Job, Jobs } from "../../ports/jobs.ts";
import { BadArchive, MissingChunks, oversized } from "../../store/receive/bad-archive.ts";
import { idOf } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import { requireSynced } from "../content/listings.ts";
import { tokenOf } from "../http/authorization.ts";
import { HttpError } from "../http/http-error.ts";
import { sendChunks, sendJson } from "../http/respond.ts";

interface Parts {
  store: Store;
  catalogs: Catalogs;
  jobs: Jobs;
  limits: Limits;
  log: Logger;
}

/** PUT takes chunks, and with a manifest a revision, or else facts of bundles. GET tells a Job what it need not send or parse again. */
export async function answerJob(response: ServerResponse, catalog: string, parts: Parts): Promise<void> {
  try {
    const job = await identify(response.req, parts);
    requireCurrent(job, catalog, parts.catalogs);
    if (response.req.method === "GET") {
      const lines = job.kind === "inspect" ? [asLines(parts.store.bundles.names(job.catalog.uid))] : known(job, parts);
      return await sendChunks(response, 200, { "content-type": "text/plain", "cache-control": "no-store" }, lines);
    }
    if (job.kind === "inspect") {
      await parts.store.bundles.receive(job.catalog.uid, response.req);
      return sendJson(response, 202, {});
    }
    const revision = await storeUpload(response.req, job, parts);
    if (revision) parts.log.info({ catalog, digest: revision.digest, bytes: revision.bytes }, "stored an upload");
    sendJson(response, revision ? 201 : 202, revision ?? {});
  } catch (error) {
    if (response.headersSent) throw error;
    const { status, report } = explain(error);
    parts.log.warn({ catalog, status, cause: messageOf(error) }, "refused an upload");
    const missing = error instanceof MissingChunks ? error.ids : undefined;
    sendJson(response, status, { ...report, missing }, error instanceof HttpError ? error.headers : undefined);
  }
}

/** A line for each chunk of the Job's Catalog, and then the notes of its newest revision. */
async function* known({ catalog: { name, uid } }: Job, { store, catalogs }: Parts): AsyncGenerator<Buffer> {
  const catalog = catalogs.get(name);
  const newest = catalog?.status.proposed ?? catalog?.status.revision;
  const revision = catalog && newest && (await store.open(idOf(catalog, newest)));
  const stored = store.of(uid);
  await stored.verifyChunks();
  yield asLines(stored.chunks.ids());
  if (revision?.has("notes")) yield* revision.read("notes");
}

function asLines(names: string[]): Buffer {
  return Buffer.from(names.map((name) => `${name}\n`).join(""));
}

async function storeUpload(request: IncomingMessage, job: Job, parts: Parts): Promise<RevisionSummary | undefined> {
  const { store, catalogs, jobs, limits } = parts;
  const stored = store.of(job.catalog.uid);
  if (Math.max(Number(request.headers["content-length"] ?? 0), stored.chunks.bytes(job.name)) > limits.unpackedBytes) {
    throw oversized(limits.unpackedBytes);
  }
  const received = await stored.receive(request, {
    maxBytes: limits.unpackedBytes,
    job: job.name,
    accept(digest, result) {
      if (!result) throw new BadArchive("malformed", "the manifest has no result");
      // The token is not reviewed again, because it may expire during a long upload.
      requireCurrent(job, job.catalog.name, catalogs);
      return { catalogUid: job.catalog.uid, digest, key: job.key };
    },
  });
  if (!received?.result) return undefined;
  const { digest, bytes, result } = received;
  const revision = { ...result.revision, digest, bytes };
  await jobs
    .note(job, { revision, hints: result.hints })
    .catch(unavailable("the result cannot be noted on the Job", parts));
  return revision;
}

async function identify(request: IncomingMessage, parts: Parts): Promise<Job> {
  const token = tokenOf(request);
  if (!token) throw new HttpError(401, "an upload needs its Job's bearer token");
  requireSynced(parts.catalogs);
  const job = await parts.jobs.identify(token).catch(unavailable("the token cannot be checked", parts));
  if (job === "invalid") throw new HttpError(401, "the token is not valid");
  if (job === "stranger") throw new HttpError(403, "the token does not belong to a live unpack Job");
  return job;
}

function requireCurrent(job: Job, catalogName: string, catalogs: Catalogs): void {
  const catalog = catalogs.get(catalogName);
  if (job.catalog.name !== catalogName || (catalog && catalog.metadata.uid !== job.catalog.uid)) {
    throw new HttpError(403, `the token belongs to a Job of another Catalog than "${catalogName}"`);
  }
  if (catalog && job.kind === "inspect") return;
  if (job.name !== catalog?.status.attempt?.job && job.name !== catalog?.status.restore?.job) {
    throw new HttpError(409, `this is not the current Job of Catalog "${catalogName}"`);
  }
}

function unavailable(what: string, { log }: Parts): (error: unknown) => never {
  return (error) => {
    log.warn({ cause: messageOf(error) }, what);
    throw new HttpError(503, `${what} for now`);
  };
}

function explain(error: unknown): { status: number; report: FailureReport } {
  const refused = (status: number, message: string): { status: number; report: FailureReport } => ({
    status,
    report: { reason: "UploadFailed", message: `the upload was refused: ${message}`, retry: "withBackoff" },
  });
  if (error instanceof HttpError) return refused(error.status, error.message);
  if (error instanceof MissingChunks) return refused(412, "this replica lacks some of its chunks");
  if (error instanceof BadArchive) {
    if (error.fault !== "oversized") return refused(error.fault === "mismatch" ? 422 : 400, error.message);
    const message = `${error.message}; filter its packages or raise the limit`;
    return { status: 413, report: { reason: "LimitExceeded", message, retry: "onChange" } };
  }
  if (reportOf(error).reason !== "StorageFull") return refused(500, "the server could not store it, and logs why");
  const message = "the server's volume is full; enlarge it, lower historyLimit or delete a Catalog";
  return { status: 507, report: { reason: "StorageFull", message, retry: "withBackoff" } };
}
