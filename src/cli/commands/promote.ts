import { Command } from "commander";
import { listingOf } from "../../api/content.ts";
import { shortDigest } from "../../api/revisions.ts";
import { conditionOf, ROLLED_OUT, verifiedRevision } from "../../api/status.ts";
import { promotion } from "../../edit/promotion.ts";
import { addDecisionFlags, type EditFlags, nowOption, parseCatalogName } from "../flags/remote.ts";
import { tell } from "../output.ts";
import { edit } from "../remote/edit.ts";
import { clusterReader, openCluster } from "../remote/reader.ts";

interface PromoteFlags extends EditFlags {
  fromContext: string;
  fromCatalog?: string;
}

const EXAMPLES = `
This cluster's own impact is shown first. If the Catalog does not keep that revision, its source is set to the exact one.

Examples:
  kubectl catalog promote community --from-context staging --reason "a week on staging"
  kubectl catalog promote community --from-context staging --dry-run`;

export function promoteCommand(): Command {
  const command = new Command("promote")
    .description("Approve here the newest revision that has rolled out on another cluster")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .requiredOption("--from-context <name>", "the kubeconfig's context of that cluster")
    .option("--from-catalog <name>", "the Catalog's name there, if it is another", parseCatalogName)
    .addOption(nowOption());
  return addDecisionFlags(command).addHelpText("after", EXAMPLES).action(promote);
}

async function promote(name: string, flags: PromoteFlags): Promise<void> {
  const { fromContext, fromCatalog = name } = flags;
  const cluster = await openCluster({ kubeconfig: flags.kubeconfig, context: fromContext });
  const listing = listingOf(await cluster.get(fromCatalog));
  const verified = verifiedRevision(listing.status);
  const rollout = conditionOf(listing.status, ROLLED_OUT)?.message ?? "it does not reach OLM, so nothing rolls out";
  if (!verified) throw new Error(`catalog "${fromCatalog}" on ${fromContext} has verified no revision: ${rollout}`);
  tell(`${fromContext} has verified ${shortDigest(verified.digest)}.`);
  if (verified !== listing.status.revision) tell(`It serves a later one, which has not rolled out: ${rollout}`);
  const elsewhere = { reader: clusterReader(cluster), listing };
  await edit(name, { ...flags, isBlind: true, elsewhere }, (catalog) => promotion(catalog, verified, fromContext));
}
