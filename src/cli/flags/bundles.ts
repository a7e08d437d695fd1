import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";

export interface BundleFlags {
  /** False with `--no-bundles`. */
  bundles?: boolean;
  bundleDir?: string;
}

export function addBundleFlags(command: Command): Command {
  return command
    .addOption(new Option("--no-bundles", "judge by the catalogs alone, and look inside no bundle"))
    .addOption(bundleDirOption().conflicts("bundles"));
}

export function bundleDirOption(): Option {
  const help = "read bundles from the PACKAGE/VERSION folders in this one, and pull none";
  return new Option("--bundle-dir <path>", help).argParser((path) => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
    throw new InvalidArgumentError("There is no such folder.");
  });
}
