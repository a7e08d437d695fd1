import { main } from "../run.js";
import { build, down, reload, run, up } from "./cluster.js";

const USAGE = `Usage: npm run cluster -- COMMAND

  up [--bare]  Start a real one-node Kubernetes cluster, and install this checkout on it unless --bare
  build        Only build this checkout's image and the last release, which makes what follows quick
  run CMD...   Run a command inside it, with kubectl, crane and an open registry at 10.88.0.1:5000
  reload       Build this checkout's image, apply deploy/ and wait for the rollout
  down         Stop it and delete its state`;

await main(() => {
  const [verb, ...args] = process.argv.slice(2);
  if (verb === "run" && args.length > 0) return run(args, process.env.INIT_CWD ?? process.cwd());
  if (verb === "up" && args.every((arg) => arg === "--bare")) return up({ bare: args.length > 0 });
  if (verb === "build" && args.length === 0) return build();
  if (verb === "reload" && args.length === 0) return reload();
  if (verb === "down" && args.length === 0) return down();
  console.error(USAGE);
  return verb === "--help" ? 0 : 2;
});
