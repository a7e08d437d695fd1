// The entry of a Job: unpack one exact source and upload the result.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, type FailureReport, isDiskFull, reportOf } from "../../api/failure.ts";
import { deliveryOf } from "../../store/write/delivery.ts";
import { writeRevision } from "../../store/write/revision.ts";
import { createSources } from "../table.ts";
import { DISK_FULL_EXIT_CODE, mountPathOf, type JobInput, TASK_VARIABLE } from "./task.ts";
import type { ObjectData, ObjectReference } from "../unpacker.ts";
import { Upload } from "./upload.ts";
import { readFileReference } from "../file-reference.ts";
import { collectGarbageRarely } from "../../runtime/garbage.ts";
import { BUILD_ID } from "../../runtime/build.ts";
import { jsonLog } from "../../runtime/log.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";

const LINGER_MS = 1000;
const STOPPED: FailureReport = {
  reason: "JobFailed",
  message: "the Job was stopped before it ended",
  retry: "withBackoff",
};

collectGarbageRarely();

// The controller that wrote the task is of this same release.
const input = JSON.parse(process.env[TASK_VARIABLE] ?? "") as JobInput;
const { task, paths } = input;
const log = jsonLog({ base: { catalog: task.catalog.name } });
const signal = interruptSignal();

// A child process must not outlive a controller that was killed.
process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
process.channel?.unref();

async function run(): Promise<FailureReport | undefined> {
  const {
    install,
    recipe: { resolvedSource: source, filter },
  } = task;
  const sources = createSources();
  const { scratch } = paths;
  const hints = new Set(task.hints);
  log.info(`unpacking ${sources.describe(source)}`);
  const entries = sources.entries(source, { install, env: process.env, read, scratch, hints, log, signal });
  const worker = new URL("./parse-worker.cjs", import.meta.url);
  const upload = new Upload(input, { log, signal });
  const catalog = await writeRevision(entries, {
    scratch,
    limits: install.limits,
    filter,
    worker,
    signal,
    cache: { version: BUILD_ID + process.version, known: await upload.begin() },
    onChunk: (chunk) => upload.offer(chunk),
    onRecords: (chunks) => upload.announce(chunks),
  });
  try {
    log.info({ packages: catalog.graphs.length, findings: catalog.findings.length }, "uploading");
    const refusal = await upload.finish((held) => deliveryOf(catalog, hints, held));
    const peakMemoryMiB = Math.round(process.resourceUsage().maxRSS / 1024);
    if (!refusal) log.info({ peakMemoryMiB, sentBytes: upload.sentBytes }, "uploaded");
    return refusal;
  } finally {
    await catalog.dispose();
  }
}

async function read(reference: ObjectReference): Promise<ObjectData | undefined> {
  if (reference.kind === "File") return readFileReference(reference);
  try {
    const folder = mountPathOf(paths.references, reference);
    // The kubelet keeps its own folders here, under names that no key may have.
    const keys = (await readdir(folder)).filter((key) => !key.startsWith(".."));
    return new Map(await Promise.all(keys.map(async (key) => [key, await readFile(join(folder, key))] as const)));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Gives the exit code. */
async function main(): Promise<number> {
  const failure = await run().catch((error: unknown) => (signal.aborted ? STOPPED : reportOf(error)));
  if (!failure) return 0;
  log.error({ reason: failure.reason }, failure.message);
  return writeFile(paths.failureFile, JSON.stringify(failure)).then(
    () => 1,
    (error: unknown) => (isDiskFull(error) ? DISK_FULL_EXIT_CODE : 1),
  );
}

// Node 24's `process.exit` can deadlock with a compiler thread (nodejs/node#64274), so it is only the last resort.
void main().then((code) => {
  process.exitCode = code;
  setTimeout(() => process.exit(), LINGER_MS).unref();
});
