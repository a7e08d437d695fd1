// `npm run bench`: measures this checkout on the one-node cluster. docs/performance.md describes the rows.
import { down, isUp, reload, run, up } from "../scripts/cluster/cluster.js";
import { buildCommit } from "../scripts/cluster/earlier.js";
import { installDependencies } from "../scripts/dependencies.js";
import { findProgram, howToGet, providePrograms } from "../scripts/programs.js";
import { main, root, step } from "../scripts/run.js";
import { parseOptions, USAGE } from "./options.js";

await main(async () => {
  const { help, names, against } = parseOptions();
  if (help) return console.log(USAGE);
  const [missing] = providePrograms(["node24", "nginx", "wrk"]);
  if (missing) throw new Error(`${missing} is missing: ${howToGet(missing)}`);
  installDependencies();
  step(process.execPath, ["scripts/build.js"]);
  if (names.includes("side-by-side")) buildCommit(against);
  const wasUp = isUp();
  await (wasUp ? reload() : up());
  try {
    // Node 24 runs the tests' TypeScript helpers as they are.
    return await run([findProgram("node24"), "bench/run.js", ...process.argv.slice(2)], root);
  } finally {
    if (!wasUp) await down();
  }
});
