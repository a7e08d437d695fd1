// `npm test`: installs what the unit and integration tests need and runs them. Arguments go to vitest.
import { installDependencies } from "./dependencies.js";
import { providePrograms } from "./programs.js";
import { foreground, main } from "./run.js";

await main(() => {
  installDependencies();
  // The tests themselves report what is still missing.
  providePrograms([
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kubectl",
    "crane",
    "cosign",
    "node24",
    "helm",
    "actionlint",
  ]);
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project=unit", "--project=integration"];
  return foreground(process.execPath, [...vitest, ...process.argv.slice(2)]);
});
