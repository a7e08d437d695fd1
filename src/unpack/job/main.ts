// The entry of a Job that unpacks one exact source and uploads the result.
import { BUILD_ID } from "../../runtime/build.ts";
import { collectGarbageRarely } from "../../runtime/garbage.ts";
import { deliveryOf } from "../../store/write/delivery.ts";
import { writeRevision } from "../../store/write/revision.ts";
import { createSources } from "../table.ts";
import { runJob } from "./run.ts";
import type { UnpackTask } from "./task.ts";

collectGarbageRarely();

void runJob<UnpackTask>(async (task, context, upload) => {
  const { resolvedSource: source, filter } = task.recipe;
  const { install, scratch, log, signal } = context;
  const sources = createSources();
  const hints = new Set(task.hints);
  log.info(`unpacking ${sources.describe(source)}`);
  const catalog = await writeRevision(sources.entries(source, { ...context, hints }), {
    scratch,
    limits: install.limits,
    filter,
    worker: new URL("./parse-worker.cjs", import.meta.url),
    signal,
    cache: { version: BUILD_ID + process.version, known: await upload.begin() },
    onChunk: (chunk) => upload.ahead.offer(chunk),
    onRecords: (chunks) => upload.ahead.announce(chunks),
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
});
