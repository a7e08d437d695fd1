import { Command } from "commander";
import { bundleDirOption } from "../flags/bundles.ts";
import { addServerFlags, parseAddress } from "../flags/server.ts";
import { catalogsOf } from "../../standalone/catalogs-of-sources.ts";
import { type LimitOptions, limitsFrom } from "../flags/limits.ts";
import { collectGarbageEarly } from "../../runtime/garbage.ts";
import { UsageError } from "../usage-error.ts";
import { parseSource, SOURCE_HELP } from "../flags/source-argument.ts";
import type { ServeFlags } from "../../main/serve.ts";
import { addSourceFlags, installFrom, type SourceOptions } from "../flags/source.ts";

const EXAMPLES = `
Examples:
  catalog-unpacker serve ./catalog
  catalog-unpacker serve registry.example/team/catalog:v1 --listen 127.0.0.1:9000
  catalog-unpacker serve -f manifests/ --data-dir ./data`;

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("serve catalogs over plain HTTP, with no cluster")
    .argument("[source...]", SOURCE_HELP)
    .option("-f, --filename <path>", "a file or folder of Catalogs, Secrets and ConfigMaps, which is watched, or -")
    .option("--data-dir <path>", "keep revisions and statuses here (default: a temporary folder)")
    .option("--grpc-listen <address>", "also answer OLM v0's gRPC API there, as opm serve does", parseAddress)
    .addOption(bundleDirOption())
    .addHelpText("after", EXAMPLES);
  return addSourceFlags(addServerFlags(command, "127.0.0.1:8080")).action(serve);
}

async function serve(
  sources: string[],
  flags: Omit<ServeFlags, "install"> & SourceOptions & LimitOptions,
): Promise<void> {
  if (sources.length === 0 && !flags.filename) throw new UsageError("name a SOURCE, or manifests with -f");
  const given = catalogsOf(sources.map((argument) => [argument, parseSource(argument, flags)]));
  collectGarbageEarly();
  const { runServe } = await import("../../main/serve.ts");
  await runServe(given, { ...flags, install: installFrom(flags, limitsFrom(flags), process.env) });
}
