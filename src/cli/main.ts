#!/usr/bin/env node
import { basename } from "node:path";
import { Command, CommanderError, InvalidArgumentError } from "commander";
import { codeOf, messageOf } from "../api/failure.ts";
import { AmbiguousDigest } from "../api/revisions.ts";
import { describeBuild } from "../runtime/build.ts";
import { printable, printableLines } from "../runtime/printable.ts";
import { COMMANDS } from "./commands.ts";
import { interruptionOf } from "../runtime/interrupt.ts";
import { fromKubectlSpelling } from "./flags/kubectl-spelling.ts";
import { UsageError } from "./usage-error.ts";

const asPlugin = basename(process.argv[1] ?? "").startsWith("kubectl-");
const program = new Command(asPlugin ? "kubectl catalog" : "catalog-unpacker")
  .description("Fetches operator catalogs, checks them and serves them over HTTP")
  .configureOutput({ outputError: (text, write) => write(`${printable(text.trim().replaceAll("\n", " "))}\n`) })
  .version(describeBuild(), "--version", "print the version and commit")
  .enablePositionalOptions()
  .exitOverride();

/** The one of that name, or else all. */
async function addCommands(name = ""): Promise<void> {
  const named = COMMANDS.get(name);
  for (const load of named ? [named] : COMMANDS.values())
    program.addCommand((await load()).copyInheritedSettings(program));
}

function exitCodeAfter(error: unknown): number {
  // Commander has reported its own errors, but not one that an action got from an argument's parser.
  if (error instanceof InvalidArgumentError) return (process.stderr.write(`error: ${error.message}\n`), 2);
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const interruption = interruptionOf(error);
  if (interruption) return interruption.exitCode;
  process.stderr.write(`error: ${printableLines(messageOf(error))}\n`);
  return error instanceof UsageError || error instanceof AmbiguousDigest ? 2 : 1;
}

// A reader that has seen enough, such as `head`, is no error.
for (const output of [process.stdout, process.stderr]) {
  output.on("error", (error) => codeOf(error) === "EPIPE" || (process.exitCode = 1));
}

try {
  const words = process.argv.slice(2);
  // kubectl runs a program of this name to complete a plugin's words.
  if (basename(process.argv[1] ?? "").startsWith("kubectl_complete-")) words.unshift("__complete");
  await addCommands(words[0]);
  if (words[0] === "__complete") await (await import("./commands/completion.ts")).complete(program, words.slice(1));
  else await program.parseAsync(fromKubectlSpelling(words), { from: "user" });
} catch (error) {
  process.exitCode = exitCodeAfter(error);
}
