import { spawn } from "node:child_process";
import { Command, InvalidArgumentError } from "commander";
import { aborted, interruptSignal } from "../../runtime/interrupt.ts";
import { addBundleFlags, type BundleFlags } from "../flags/bundles.ts";
import { type ReaderFlags, readerOptions } from "../flags/remote.ts";
import { print, tell } from "../output.ts";
import { openCluster } from "../remote/reader.ts";

interface UiFlags extends ReaderFlags, BundleFlags {
  port?: number;
  open: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

export function uiCommand(): Command {
  const command = new Command("ui")
    .description("Browse the cluster's catalogs and review updates in a web page, with your own rights")
    .option("--port <number>", "the port on 127.0.0.1 (default: 8642, or any if that is taken)", parsePort)
    .option("--no-open", "only print the address");
  for (const option of readerOptions()) if (option.long !== "--server") command.addOption(option);
  return addBundleFlags(command).action(ui);
}

async function ui(flags: UiFlags): Promise<void> {
  const cluster = await openCluster(flags);
  const { startPage } = await import("../page/server.ts");
  const { address, close } = await startPage({ ...flags, cluster });
  await print(`${address}\n`);
  tell("Whoever has this address acts with your rights. Ctrl-C stops it.");
  if (flags.open) {
    spawn(OPENERS[process.platform] ?? "xdg-open", [address], { stdio: "ignore", detached: true })
      .on("error", () => tell("No browser could be started; open the address yourself."))
      .unref();
  }
  await aborted(interruptSignal());
  close();
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Give a number up to 65535, or 0 for any free port.");
}
