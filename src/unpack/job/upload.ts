import { readFile } from "node:fs/promises";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Logger } from "pino";
import { codeOf, Failure, type FailureReport, messageOf, parseReport, reportOf } from "../../api/failure.ts";
import { bodyOf, HttpClient } from "../../http/client.ts";
import { backoffMs, pause } from "../../runtime/backoff.ts";
import type { JobInput } from "./task.ts";

const STALL_MS = 60_000;
/** About a minute in all, which outlasts a restart of the controller. */
const RETRIES = { firstMs: 125, longestMs: 8000, most: 14 };
/** 409 too, since the replica may not have seen the status that names this Job yet. */
const TRANSIENT_STATUSES = new Set([408, 409, 429, 500, 502, 503, 504]);

/** Sends a revision to the controller, never through a proxy. Gives why it was not taken, if it was not. */
export async function upload(
  archive: () => Readable,
  input: JobInput,
  { log, signal }: { log: Logger; signal: AbortSignal },
): Promise<FailureReport | undefined> {
  for (let failures = 1; ; failures++) {
    const { failure, isTransient } = await tryUpload(archive(), input, signal);
    if (!failure || !isTransient || failures > RETRIES.most) return failure;
    log.warn(`the upload will be tried again: ${failure.message}`);
    await pause(backoffMs(failures, RETRIES), signal);
  }
}

async function tryUpload(
  body: Readable,
  { task, upload: { url, ...tls }, paths }: JobInput,
  signal: AbortSignal,
): Promise<{ failure?: FailureReport; isTransient?: boolean }> {
  const failed = (why: string): FailureReport =>
    reportOf(new Failure("UploadFailed", `the Job cannot upload to the controller: ${why}`, { retry: "withBackoff" }));
  try {
    // The kubelet replaces the token as it ages.
    const token = (await readFile(paths.tokenFile, "utf8")).trim();
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/x-tar" };
    const target = new URL(`${url}/uploads/${task.catalog.name}`);
    const request = { url: target, method: "PUT", headers, body, tls, timeoutMs: STALL_MS, signal };
    const response = await new HttpClient({ idleMs: 0 }).send(request);
    const status = response.statusCode ?? 0;
    const answer = await text(bodyOf(response, STALL_MS));
    response.destroy();
    if (status >= 200 && status < 300) return {};
    const failure = parseReport(answer) ?? failed(`it answered ${status}`);
    return { failure, isTransient: TRANSIENT_STATUSES.has(status) };
  } catch (error) {
    signal.throwIfAborted();
    // The archive is made as it is sent, and a fault in that is none of the network's.
    if (error === body.errored) throw error;
    const failure = failed(`${codeOf(error) ?? messageOf(error)}; check the Service and any NetworkPolicy`);
    return { failure, isTransient: true };
  } finally {
    body.destroy();
  }
}
