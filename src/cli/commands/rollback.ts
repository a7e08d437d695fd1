import { Command } from "commander";
import { rollback } from "../../edit/changes.ts";
import { edit } from "../remote/edit.ts";
import { addDecisionFlags, type EditFlags, parseCatalogName, parseDigest } from "../flags/remote.ts";

const EXAMPLES = `
It needs nothing from the source. The revision stays pinned until "kubectl catalog unpin".

Examples:
  kubectl catalog rollback community
  kubectl catalog rollback community 9b1c04
  kubectl catalog rollback community --dry-run`;

export function rollbackCommand(): Command {
  const command = new Command("rollback")
    .description("Serve an earlier revision, and pin it")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .argument("[digest]", "a revision from history, whole or abbreviated (default: the one before)", parseDigest);
  return addDecisionFlags(command)
    .addHelpText("after", EXAMPLES)
    .action((name: string, digest: string | undefined, flags: EditFlags) =>
      edit(name, flags, (catalog) => rollback(catalog, digest)),
    );
}
