import { stat } from "node:fs/promises";
import { pause } from "../runtime/backoff.ts";
import type { Logger } from "pino";
import { messageOf } from "../api/failure.ts";
import { type ManifestFiles, readManifestFiles } from "./manifest-files.ts";
import { type Manifests, parseManifests } from "./manifests.ts";

const READ_EVERY_MS = 400;

export interface FollowOptions {
  /** A file, a folder or `-`. */
  path: string | undefined;
  apply(manifests: Manifests): Promise<void>;
  log: Logger;
  signal: AbortSignal;
}

/** Applies the manifests now and as they change. A fault throws at first; later it is logged and changes nothing. */
export async function followManifests(options: FollowOptions): Promise<void> {
  const { path } = options;
  const files = path === undefined ? [] : await readManifestFiles(path);
  const manifests = parseManifests(files);
  await options.apply(manifests);
  // A pipe is empty the second time, which must not delete its Catalogs.
  const canChange = path !== undefined && path !== "-" && !(await stat(path)).isFIFO();
  void keepApplying(options, async () => (canChange ? readManifestFiles(path) : files), files, manifests);
}

async function keepApplying(
  options: FollowOptions,
  read: () => Promise<ManifestFiles>,
  first: ManifestFiles,
  manifests: Manifests,
): Promise<void> {
  let [seen, parsed, complaint] = [JSON.stringify(first), JSON.stringify(first), ""];
  while (await pause(READ_EVERY_MS, options.signal)) {
    try {
      const files = await read();
      const text = JSON.stringify(files);
      // A file that is being saved is empty for a moment, which must not delete its Catalogs.
      const isSettled = text === seen;
      seen = text;
      if (isSettled && text !== parsed) [manifests, parsed] = [parseManifests(files), text];
      await options.apply(manifests);
      if (isSettled) complaint = "";
    } catch (error) {
      if (messageOf(error) !== complaint)
        options.log.error(`${messageOf(error)} (the last good manifests stay in use)`);
      complaint = messageOf(error);
    }
  }
}
