import { Command, InvalidArgumentError, Option } from "commander";
import type { PackageFilter } from "../../api/spec.ts";
import { addLimitFlags, type LimitOptions } from "./limits.ts";
import { addRegistryFlags, addSourceFlags, type SourceOptions } from "./source.ts";

export interface CatalogFlags extends SourceOptions, LimitOptions, Pick<PackageFilter, "include" | "exclude"> {
  filter?: string;
  filterCatalog?: string;
  /** The SOURCE that this one is compared with, whose entry in an ImageSetConfiguration it may share. */
  counterpart?: string;
}

export interface FormatFlag {
  format: "text" | "json";
}

/** The flags of every command that reads a SOURCE itself. */
export function addCatalogFlags(command: Command): Command {
  command
    .option("--include <packages>", "keep only these names or globs, separated by commas; may be repeated", addNames)
    .option("--exclude <packages>", "drop these names or globs, even when included; may be repeated", addNames)
    .option("--filter <file>", "cut it as a file says: packages:, a Catalog or an ImageSetConfiguration")
    .option("--filter-catalog <ref>", "the ImageSetConfiguration's entry to apply, by its catalog or targetCatalog");
  return addLimitFlags(addSourceFlags(command));
}

/** Those of them that mean nothing for a served catalog. A registry's flags are for its bundles too. */
export function sourceOnlyOptions(...shared: string[]): Option[] {
  const kept = [...addRegistryFlags(new Command()).options.map(({ long }) => long), ...shared];
  return addCatalogFlags(new Command()).options.filter(({ long }) => !kept.includes(long));
}

export function formatOption(...more: string[]): Option {
  return new Option("-o, --format <format>", "how to print the result")
    .choices(["text", "json", ...more])
    .default("text");
}

function addNames(text: string, earlier: string[] = []): string[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.includes("")) throw new InvalidArgumentError("Give package names or globs, such as etcd,cert-*.");
  return [...earlier, ...names];
}
