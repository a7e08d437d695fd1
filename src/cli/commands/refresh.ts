import { Command } from "commander";
import { refresh } from "../remote/refresh.ts";
import { edit } from "../remote/edit.ts";
import { addEditFlags, type EditFlags, parseCatalogName } from "../flags/remote.ts";

const EXAMPLES = `
The exit code is 1 if the source cannot be read or its content is refused, and 0 if the policy holds it.

Examples:
  kubectl catalog refresh community
  kubectl catalog refresh community --timeout 15m -o json | jq -r .status.revision.digest`;

export function refreshCommand(): Command {
  const command = new Command("refresh")
    .description("Resolve a catalog's source now, and wait for what it holds")
    .argument("<catalog>", "the Catalog's name", parseCatalogName);
  return addEditFlags(command)
    .addHelpText("after", EXAMPLES)
    .action((name: string, flags: EditFlags) => {
      const value = new Date().toISOString();
      return edit(name, flags, (catalog) => refresh(catalog, value));
    });
}
