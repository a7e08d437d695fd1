import { type Command, InvalidArgumentError, Option } from "commander";
import { quote } from "../../runtime/wording.ts";
import { UsageError } from "../usage-error.ts";
import { addBundleFlags, type BundleFlags } from "./bundles.ts";

/** The flags that `plan` and `diff` share. */
export interface GateFlags extends BundleFlags {
  filename?: string;
  failOnHarm?: boolean;
  source?: Map<string, string>;
  priority?: Map<string, number>;
}

export function addGateFlags(command: Command, help: { filename: string; source: string }): Command {
  return addBundleFlags(command)
    .option("-f, --filename <path>", `manifests in a file, in or below a folder, or -; ${help.filename}`)
    .option("--fail-on-harm", "exit with 1 unless it is shown that no extension is harmed")
    .option("--source <name=source>", `${help.source}; may be repeated`, addSource)
    .addOption(
      new Option(
        "--priority <name=number>",
        "a catalog's priority (default: its manifest's in -f, or 0); may be repeated",
      ).argParser(addPriority),
    );
}

export function optionsNamed(command: Command, ...flags: string[]): Option[] {
  return command.options.filter(({ long = "" }) => flags.includes(long));
}

function addSource(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const [, name, source] = /^([a-z0-9][-.a-z0-9]*)=(.+)$/s.exec(text) ?? [];
  // Commander would repeat the argument, and an address may hold a token.
  if (!name || !source)
    throw new UsageError("write --source NAME=SOURCE with NAME in lower case, as in community=./catalog");
  if (earlier.has(name)) throw new UsageError(`--source has the name ${quote(name)} twice; give each its own`);
  return earlier.set(name, source);
}

function addPriority(text: string, earlier = new Map<string, number>()): Map<string, number> {
  const [, name, number] = /^([^=]+)=([-+]?\d{1,10})$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write NAME=NUMBER, as in community=10.");
  return earlier.set(name, Number(number));
}
