import { Command } from "commander";
import { addServerFlags } from "../flags/server.ts";
import { SOURCE_HELP } from "../flags/source-argument.ts";
import type { ServeFlags } from "../../main/serve.ts";
import { addSourceFlags } from "../flags/source.ts";

const EXAMPLES = `
Examples:
  catalog-unpacker serve ./catalog
  catalog-unpacker serve registry.example/team/catalog:v1 --listen 127.0.0.1:9000
  catalog-unpacker serve -f manifests/ --data-dir ./data`;

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("serve catalogs over plain HTTP, with no cluster")
    .argument("[source...]", SOURCE_HELP)
    .option("-f, --filename <path>", "a file or folder of Catalogs, Secrets and ConfigMaps, which is watched")
    .option("--data-dir <path>", "keep revisions and statuses here (default: a temporary folder)")
    .addHelpText("after", EXAMPLES);
  return addSourceFlags(addServerFlags(command, "127.0.0.1:8080")).action(
    async (sources: string[], flags: ServeFlags) => {
      const { runServe } = await import("../../main/serve.ts");
      await runServe(sources, flags);
    },
  );
}
