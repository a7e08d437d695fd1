import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { Catalog } from "../../api/catalog.ts";
import { durationMs } from "../../api/fields.ts";
import { conditionOf, ROLLED_OUT, type Rollout } from "../../api/status.ts";
import { printable } from "../../runtime/wording.ts";
import { type FormatFlag, formatOption } from "../flags/catalog.ts";
import { type ClusterFlags, clusterOptions, parseCatalogName, timeoutOption } from "../flags/remote.ts";
import { print, printJson, tell } from "../output.ts";
import { openCluster } from "../remote/reader.ts";
import { type Cell, heading, renderTable } from "../table.ts";

const POLL_MS = 500;
const COLOURS = { Arrived: "green", Progressing: "yellow", Stuck: "red" } as const;
const EXAMPLES = `
It exits with 0 once every affected extension has arrived, and with 1 at the timeout.

Examples:
  kubectl catalog rollout community
  kubectl catalog rollout community --no-watch -o json`;

export function rolloutCommand(): Command {
  const command = new Command("rollout")
    .description("Wait for the upgrades that the served revision brings, and show them beside what was predicted")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .option("--no-watch", "show how it stands, and do not wait")
    .addOption(timeoutOption("how long to wait", "30m"))
    .addOption(formatOption());
  for (const option of clusterOptions()) command.addOption(option);
  return command.addHelpText("after", EXAMPLES).action(rollout);
}

async function rollout(
  name: string,
  flags: ClusterFlags & FormatFlag & { watch: boolean; timeout: string },
): Promise<void> {
  const cluster = await openCluster(flags);
  const deadline = performance.now() + durationMs(flags.timeout);
  for (let told = ""; ; await sleep(POLL_MS)) {
    const catalog = await cluster.get(name);
    const { isDone, message } = standingOf(catalog);
    if (isDone || !flags.watch || performance.now() >= deadline) {
      const { rollout: found, revision } = catalog.status;
      const current = found?.digest === revision?.digest ? found : undefined;
      if (flags.format === "json") await printJson({ ...current, rolledOut: isDone, message });
      else await print(`${render(current)}${printable(message)}\n`);
      if (isDone || !flags.watch) return;
      throw new Error(`catalog "${name}" has not rolled out after ${flags.timeout}`);
    }
    if (message !== told) tell(`waiting: ${(told = message)}`);
  }
}

function standingOf({ metadata, status }: Catalog): { isDone: boolean; message: string } {
  if (status.observedGeneration !== metadata.generation)
    return { isDone: false, message: "the controller has not seen the latest edit" };
  if (!status.revision) return { isDone: false, message: "no revision has been published yet" };
  const condition = conditionOf(status, ROLLED_OUT);
  if (!condition) throw new Error(`catalog "${metadata.name}" does not reach OLM, so it has no rollout`);
  return { isDone: condition.status === "True", message: condition.message };
}

function render({ extensions = [] }: Partial<Rollout> = {}): string {
  if (extensions.length === 0) return "";
  const rows = extensions.map(({ name, from, predicted, actual, state }): Cell[] => [
    name,
    from,
    predicted,
    actual,
    { text: state, colour: COLOURS[state] },
  ]);
  const errors = extensions.flatMap(({ name, message }) => (message ? `${printable(`${name}: ${message}`)}\n` : []));
  const table = renderTable([heading("EXTENSION", "FROM", "PREDICTED", "ACTUAL", "STATE"), ...rows]);
  return [table, errors.join(""), ""].filter((part, index) => part || index === 2).join("\n");
}
