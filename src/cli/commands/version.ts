import { Command } from "commander";
import { messageOf } from "../../api/failure.ts";
import { keptRevisions } from "../../api/status.ts";
import { jsonOf } from "../../client/bodies.ts";
import { Connection } from "../../client/connection.ts";
import { type Build, COMMIT, describeBuild, VERSION } from "../../runtime/build.ts";
import { printable } from "../../runtime/printable.ts";
import { type FormatFlag, formatOption } from "../flags/catalog.ts";
import { type ReaderFlags, readerOptions } from "../flags/remote.ts";
import { print, printJson } from "../output.ts";
import { openCluster } from "../remote/reader.ts";

export function versionCommand(): Command {
  const command = new Command("version")
    .description("Print the version of this command, and that of the cluster's install")
    .option("--client", "ask no cluster")
    .addOption(formatOption());
  for (const option of readerOptions()) if (option.long !== "--service-account") command.addOption(option);
  return command.action(version);
}

async function version(flags: ReaderFlags & FormatFlag & { client?: boolean }): Promise<void> {
  const client = { version: VERSION, commit: COMMIT };
  if (flags.format === "text") await print(`Client: ${describeBuild()}\n`);
  const server = flags.client ? undefined : await serverBuild(flags);
  if (flags.format === "json") return printJson({ client, server });
  if (server) await print(`Server: ${printable(describeBuild(server))}\n`);
}

async function serverBuild(flags: ReaderFlags): Promise<Build> {
  try {
    const cluster = flags.server ? undefined : await openCluster(flags);
    const [revision] = (await cluster?.list())?.flatMap(({ status }) => keptRevisions(status)) ?? [];
    const connection = new Connection({ url: flags.server ?? "", ...cluster?.proxyTo(revision?.url), retryMs: 0 });
    return await jsonOf((await connection.get("/version", undefined)).body);
  } catch (cause) {
    const why = messageOf(cause).startsWith("there is no such route") ? "it is older than 0.2.0" : messageOf(cause);
    throw new Error(`cannot learn the server's version: ${why}`, { cause });
  }
}
