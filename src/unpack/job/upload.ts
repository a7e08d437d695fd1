import { readFile } from "node:fs/promises";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { codeOf, Failure, type FailureReport, messageOf, parseReport, reportOf } from "../../api/failure.ts";
import type { Task } from "./task.ts";

const IDLE_TIMEOUT_MS = 60_000;
/** About a minute in all, which outlasts a restart of the controller. */
const RETRY_DELAYS_MS = [100, 250, 500, 1000, 2000, 2000, 2000, 4000, 4000, 4000, 8000, 8000, 8000, 16_000];
/** 409 too, since the replica may not have seen the status that names this Job yet. */
const PASSING_STATUSES = new Set([408, 409, 429, 500, 502, 503, 504]);

/** Sends a revision to the controller, never through a proxy. Gives why it was not taken, if it was not. */
export async function upload(
  archive: () => Readable,
  task: Task,
  { log, signal }: { log: Logger; signal: AbortSignal },
): Promise<FailureReport | undefined> {
  for (let tries = 0; ; tries++) {
    const { failure, mayPass } = await tryUpload(archive(), task, signal);
    const delay = RETRY_DELAYS_MS[tries];
    if (!failure || !mayPass || delay === undefined) return failure;
    log.warn(`the upload will be tried again: ${failure.message}`);
    await sleep(delay, undefined, { signal });
  }
}

async function tryUpload(
  body: Readable,
  task: Task,
  signal: AbortSignal,
): Promise<{ failure?: FailureReport; mayPass?: boolean }> {
  const failed = (why: string): FailureReport =>
    reportOf(new Failure("UploadFailed", `the Job cannot upload to the controller: ${why}`, { retry: "withBackoff" }));
  try {
    const response = await send(body, task, signal);
    const status = response.statusCode ?? 0;
    const answer = await text(response);
    response.destroy();
    if (status >= 200 && status < 300) return {};
    return { failure: parseReport(answer) ?? failed(`it answered ${status}`), mayPass: PASSING_STATUSES.has(status) };
  } catch (error) {
    signal.throwIfAborted();
    // The archive is made as it is sent, and a fault in that is none of the network's.
    if (error === body.errored) throw error;
    return {
      failure: failed(`${codeOf(error) ?? messageOf(error)}; check the Service and any NetworkPolicy`),
      mayPass: true,
    };
  } finally {
    body.destroy();
  }
}

async function send(
  body: Readable,
  { upload: { url, ca, servername }, catalog, paths }: Task,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  // The kubelet replaces the token as it ages.
  const token = (await readFile(paths.tokenFile, "utf8")).trim();
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/x-tar" };
  const options = { method: "PUT", headers, ca, servername, signal, agent: false, timeout: IDLE_TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? httpsRequest : httpRequest)(
      `${url}/uploads/${catalog}`,
      options,
      resolve,
    );
    request.on("error", reject).on("timeout", () => request.destroy(new Error("it stopped answering")));
    body.on("error", (error) => request.destroy(error)).pipe(request);
  });
}
