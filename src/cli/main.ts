#!/usr/bin/env node
import { basename } from "node:path";
import { Command, CommanderError, InvalidArgumentError } from "commander";
import { codeOf, messageOf } from "../api/failure.ts";
import { AmbiguousDigest } from "../api/revisions.ts";
import { printable, printableLines } from "../runtime/printable.ts";
import { diffCommand } from "./commands/diff.ts";
import { diffBundleCommand } from "./commands/diff-bundle.ts";
import { unpackCommand } from "./commands/unpack.ts";
import { validateCommand } from "./commands/validate.ts";
import { controllerCommand } from "./commands/controller.ts";
import { serveCommand } from "./commands/serve.ts";
import { planCommand } from "./commands/plan.ts";
import { complete, completionCommand } from "./commands/completion.ts";
import { uiCommand } from "./commands/ui.ts";
import { describeBuild, versionCommand } from "./commands/version.ts";
import { imagesCommand } from "./commands/images.ts";
import { listCommand } from "./commands/list.ts";
import { searchCommand } from "./commands/search.ts";
import { showCommand } from "./commands/show.ts";
import { historyCommand } from "./commands/history.ts";
import { approveCommand } from "./commands/approve.ts";
import { rollbackCommand } from "./commands/rollback.ts";
import { promoteCommand } from "./commands/promote.ts";
import { rolloutCommand } from "./commands/rollout.ts";
import { unpinCommand } from "./commands/unpin.ts";
import { refreshCommand } from "./commands/refresh.ts";
import { interruptionOf } from "../runtime/interrupt.ts";
import { fromKubectlSpelling } from "./flags/kubectl-spelling.ts";
import { UsageError } from "./usage-error.ts";

const commands: Command[] = [
  // In the order of --help.
  controllerCommand(),
  serveCommand(),
  unpackCommand(),
  validateCommand(),
  diffCommand(),
  diffBundleCommand(),
  planCommand(),
  imagesCommand(),
  listCommand(),
  searchCommand(),
  showCommand(),
  historyCommand(),
  approveCommand(),
  promoteCommand(),
  rolloutCommand(),
  rollbackCommand(),
  unpinCommand(),
  refreshCommand(),
  uiCommand(),
  versionCommand(),
  completionCommand(),
];

const asPlugin = basename(process.argv[1] ?? "").startsWith("kubectl-");
const program = new Command(asPlugin ? "kubectl catalog" : "catalog-unpacker")
  .description("Fetches operator catalogs, checks them and serves them over HTTP")
  .configureOutput({ outputError: (text, write) => write(`${printable(text.trim().replaceAll("\n", " "))}\n`) })
  .version(describeBuild(), "--version", "print the version and commit")
  .enablePositionalOptions()
  .exitOverride();
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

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
  if (words[0] === "__complete") await complete(program, words.slice(1));
  else await program.parseAsync(fromKubectlSpelling(words), { from: "user" });
} catch (error) {
  process.exitCode = exitCodeAfter(error);
}
