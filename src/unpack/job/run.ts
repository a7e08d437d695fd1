// What every kind of Job does round its work.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, type FailureReport, isDiskFull, reportOf } from "../../api/failure.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { jsonLog } from "../../runtime/log.ts";
import { readFileReference } from "../file-reference.ts";
import type { Context, ObjectData, ObjectReference } from "../unpacker.ts";
import { DISK_FULL_EXIT_CODE, type JobInput, mountPathOf, TASK_VARIABLE, type Task, type TaskPaths } from "./task.ts";
import { Upload } from "./upload.ts";

const LINGER_MS = 1000;
const STOPPED: FailureReport = {
  reason: "JobFailed",
  message: "the Job was stopped before it ended",
  retry: "withBackoff",
};

/** Gives why the server did not take its result, if it did not. */
type Work<T extends Task> = (task: T, context: Context, upload: Upload) => Promise<FailureReport | undefined>;

export async function runJob<T extends Task>(work: Work<T>): Promise<void> {
  // The controller that wrote the task is of this same release.
  const input = JSON.parse(process.env[TASK_VARIABLE] ?? "") as JobInput & { task: T };
  const { task, paths } = input;
  const log = jsonLog({ base: { catalog: task.catalog.name } });
  const signal = interruptSignal();
  // A child process must not outlive a controller that was killed.
  process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel?.unref();

  const read: Context["read"] = (reference) => readReference(reference, paths);
  const context = { install: task.install, env: process.env, read, scratch: paths.scratch, log, signal };
  const failure = await work(task, context, new Upload(input, context)).catch((error: unknown) =>
    signal.aborted ? STOPPED : reportOf(error),
  );
  if (failure) log.error({ reason: failure.reason }, failure.message);
  process.exitCode = failure ? await report(failure, paths) : 0;
  // Node 24's `process.exit` can deadlock with a compiler thread (nodejs/node#64274), so it is only the last resort.
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

/** Gives the exit code. */
function report(failure: FailureReport, { failureFile }: TaskPaths): Promise<number> {
  return writeFile(failureFile, JSON.stringify(failure)).then(
    () => 1,
    (error: unknown) => (isDiskFull(error) ? DISK_FULL_EXIT_CODE : 1),
  );
}

async function readReference(reference: ObjectReference, paths: TaskPaths): Promise<ObjectData | undefined> {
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
