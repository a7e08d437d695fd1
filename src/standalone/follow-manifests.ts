import { pause } from "../runtime/backoff.ts";
import type { Logger } from "pino";
import { messageOf } from "../api/failure.ts";
import { type ManifestFiles, type Manifests, parseManifests, readManifestFiles } from "./manifests.ts";

const READ_EVERY_MS = 400;

export interface FollowOptions {
  /** A file or a folder. */
  path: string | undefined;
  apply(manifests: Manifests): Promise<void>;
  log: Logger;
  signal: AbortSignal;
}

/** Applies the manifests now and as they change. A fault throws at first; later it is logged and changes nothing. */
export async function followManifests(options: FollowOptions): Promise<void> {
  const files = await read(options);
  const manifests = parseManifests(files);
  await options.apply(manifests);
  void keepApplying(options, JSON.stringify(files), manifests);
}

async function keepApplying(options: FollowOptions, first: string, manifests: Manifests): Promise<void> {
  let [seen, parsed, complaint] = [first, first, ""];
  while (await pause(READ_EVERY_MS, options.signal)) {
    try {
      const files = await read(options);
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

async function read({ path }: FollowOptions): Promise<ManifestFiles> {
  return path === undefined ? [] : readManifestFiles(path);
}
