// Runs inside the cluster. The table goes to stdout, and each round's figures to stderr.
import { cpus } from "node:os";
import { main } from "../scripts/run.js";
import { Cluster } from "./cluster.js";
import { Inputs } from "./inputs.js";
import { atMost, mebibytes } from "./measure.js";
import { parseOptions, ROWS } from "./options.js";

const SERVER_REACH_MIB = 110;

function print({ work, ours, baseline = "", ratio = "", reach = "", catalogd = "" }) {
  console.log(`| ${[work, ours, baseline, ratio, reach, catalogd].join(" | ")} |`);
}

await main(async () => {
  const { names, rounds, against, catalogd, opm } = parseOptions();
  const cluster = await Cluster.open();
  process.once("SIGINT", () => cluster.clear().finally(() => process.exit(130)));
  const inputs = new Inputs();
  console.log(`${cpus().length} x ${cpus()[0].model}; ${process.env.CATALOG_DATA ? "real" : "generated"} catalogs\n`);
  print({ work: "Work", ours: "Ours", baseline: "Baseline", ratio: "Ratio", reach: "Target", catalogd: "catalogd" });
  console.log("|---|---|---|---|---|---|");
  for (const name of names) {
    const [module, measure, usualRounds, options] = ROWS[name];
    const row = await import(`./rows/${module}.js`);
    console.error(name);
    try {
      for (const line of await row[measure]({
        cluster,
        inputs,
        against,
        catalogd,
        opm,
        rounds: rounds ?? usualRounds,
        ...options,
      })) {
        print({ ...line, work: `\`${name}\`: ${line.work}` });
      }
    } finally {
      await cluster.clear();
    }
    console.error(`  the server's peak so far: ${mebibytes(cluster.serverPeakMiB())}`);
  }
  const peak = cluster.serverPeakMiB();
  const reach = atMost(peak, SERVER_REACH_MIB, " MiB");
  print({ work: "The server's peak memory through all of it", ours: mebibytes(peak), reach });
});
// The watch would keep the process alive.
process.exit();
