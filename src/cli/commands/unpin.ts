import { Command } from "commander";
import { unpinning } from "../../edit/changes.ts";
import { edit } from "../remote/edit.ts";
import { addMoveFlags, type EditFlags, parseCatalogName } from "../flags/remote.ts";

const EXAMPLES = `
The source's newest revision then goes through the policy, even if it is the one that you rolled back from.

Examples:
  kubectl catalog diff --catalog community
  kubectl catalog unpin community`;

export function unpinCommand(): Command {
  const command = new Command("unpin")
    .description("End a rollback, so that the catalog follows its source again")
    .argument("<catalog>", "the Catalog's name", parseCatalogName);
  return addMoveFlags(command)
    .addHelpText("after", EXAMPLES)
    .action((name: string, flags: EditFlags) => edit(name, flags, unpinning));
}
