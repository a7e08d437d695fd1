// Bundles for tests.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "./catalogs.ts";

/** Unpacks the real upgrades of BUNDLE_DATA. The folder has `bundles/PACKAGE/VERSION` and `expected.jsonl`. */
export function realBundles() {
  const directory = temporaryDirectory();
  execFileSync("tar", ["-xJf", join(process.env.BUNDLE_DATA, "real-upgrades.tar.xz"), "-C", directory]);
  return join(directory, readdirSync(directory)[0]);
}
