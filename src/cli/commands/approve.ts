import { Command } from "commander";
import { approval } from "../../edit/changes.ts";
import { edit } from "../remote/edit.ts";
import { addDecisionFlags, type EditFlags, nowOption, parseCatalogName, parseDigest } from "../flags/remote.ts";

const EXAMPLES = `
Name the digest that you reviewed, so that a revision that arrived since is not approved in its place. With no terminal,
an update that does harm, or whose impact is not known, needs the digest or --yes.

Examples:
  kubectl catalog diff --catalog community
  kubectl catalog approve community 3f2a9c
  kubectl catalog approve community --dry-run`;

export function approveCommand(): Command {
  const command = new Command("approve")
    .description("Publish the revision that a catalog's policy holds")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .argument(
      "[digest]",
      "the proposed or an overtaken revision, whole or abbreviated (default: whichever is proposed)",
      parseDigest,
    );
  return addDecisionFlags(command.addOption(nowOption()))
    .addHelpText("after", EXAMPLES)
    .action((name: string, digest: string | undefined, flags: EditFlags) =>
      edit(name, { ...flags, isBlind: digest === undefined }, (catalog) => approval(catalog, digest)),
    );
}
