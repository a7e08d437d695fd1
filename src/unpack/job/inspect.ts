// The entry of a Job that pulls bundles and uploads their facts.
import { reportOf } from "../../api/failure.ts";
import type { WantedBundle } from "../../bundle/inspect/ports.ts";
import { readAhead } from "../../runtime/read-ahead.ts";
import { factsEntry, factsName, pullEntry } from "../../store/bundles/entries.ts";
import type { TarEntry } from "../../store/format/tar.ts";
import { BundlePuller, PULLS_AT_ONCE } from "../bundles/puller.ts";
import { runJob } from "./run.ts";
import type { InspectTask } from "./task.ts";

/** Each upload moves the progress in the status. */
const UPLOAD_EVERY_MS = 2000;

void runJob<InspectTask>(async ({ job, revision, bundles, access }, context, upload) => {
  const { log, signal } = context;
  const puller = new BundlePuller(access, context);
  log.info(`looking into ${bundles.length} bundles`);
  await upload.begin();

  async function entriesOf(bundle: WantedBundle): Promise<TarEntry[]> {
    try {
      const found = await puller.find(bundle);
      const { digest } = found;
      const facts = upload.held.has(factsName(digest)) ? [] : [factsEntry(digest, await found.facts())];
      const isPinned = bundle.key.endsWith(`@${digest}`);
      return [...facts, pullEntry(bundle.key, isPinned ? undefined : revision, { job, at: Date.now(), digest })];
    } catch (error) {
      signal.throwIfAborted();
      const failure = reportOf(error);
      if (failure.reason === "Unauthorized") failure.message += "; publish.bundlePullSecret names a Secret for bundles";
      log.warn({ reason: failure.reason }, failure.message);
      return [pullEntry(bundle.key, revision, { job, at: Date.now(), failure })];
    }
  }

  let [waiting, left, sentAt] = [[] as TarEntry[], bundles.length, performance.now()];
  for await (const entries of readAhead(bundles, entriesOf, PULLS_AT_ONCE)) {
    waiting.push(...entries);
    if (--left > 0 && performance.now() - sentAt < UPLOAD_EVERY_MS) continue;
    const batch = waiting;
    const refusal = await upload.finish(() => batch);
    if (refusal) return refusal;
    [waiting, sentAt] = [[], performance.now()];
  }
  return undefined;
});
