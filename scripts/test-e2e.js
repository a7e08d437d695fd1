// `npm run test:e2e`: runs the end-to-end tests on the one-node cluster. Arguments go to vitest.
import { down, isUp, reload, run, up } from "./cluster/cluster.js";
import { buildCommit, commitOf, RELEASED } from "./cluster/earlier.js";
import { installDependencies } from "./dependencies.js";
import { providePrograms } from "./programs.js";
import { main, root } from "./run.js";

await main(async () => {
  installDependencies();
  providePrograms(["helm"]);
  if (commitOf(RELEASED)) buildCommit(RELEASED);
  const wasUp = isUp();
  // A node that was already up may be running an older build.
  await (wasUp ? reload() : up());
  try {
    const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--project=e2e"];
    return await run([...vitest, ...process.argv.slice(2)], root);
  } finally {
    if (!wasUp) await down();
  }
});
