import { Command, Option } from "commander";
import type { DiffBundleFlags } from "../bundles/diff.ts";
import { formatOption } from "../flags/catalog.ts";
import { addRegistryFlags } from "../flags/source.ts";

const EXAMPLES = `
Examples:
  catalog-unpacker diff-bundle registry.example/team/bundle:v1.2.0 ./bundle --fail-on-harm
  catalog-unpacker diff-bundle operators/keda/2.6.1 operators/keda/2.7.1 -o json`;

export function diffBundleCommand(): Command {
  const command = new Command("diff-bundle")
    .description("Show what OLM v1 does when it upgrades from one bundle to another")
    .argument("<old>", "a bundle's image, or its folder with manifests/ and metadata/")
    .argument("<new>", "the same, for the newer bundle")
    .option("--fail-on-harm", "exit with 1 if the upgrade is refused or does harm")
    .addOption(
      new Option("--install-mode <mode>", "how the operator is installed")
        .choices(["AllNamespaces", "OwnNamespace", "SingleNamespace"])
        .default("AllNamespaces"),
    )
    .addOption(formatOption());
  return addRegistryFlags(command)
    .addHelpText("after", EXAMPLES)
    .action(async (older: string, newer: string, flags: DiffBundleFlags) =>
      (await import("../bundles/diff.ts")).diffBundles(older, newer, flags),
    );
}
