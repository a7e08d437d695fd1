// An earlier commit on the cluster, for the upgrade test and the benchmark: this checkout's image with that commit's build.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../programs.js";
import { root, step } from "../run.js";
import { productImage } from "./kustomization.js";
import { COMMITS, REGISTRY } from "./places.js";

export const RELEASED = "d8aedda741dbe66517dc40d23cdf43e1d407fba3";

/** Undefined when this clone lacks it. */
export function commitOf(name) {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`];
  return spawnSync("git", args, { cwd: root, encoding: "utf8" }).stdout?.trim() || undefined;
}

export const checkoutOf = (commit) => join(COMMITS, commit);

/** Call it outside the cluster, which reaches no package registry. */
export function buildCommit(commit) {
  const cwd = checkoutOf(commit);
  if (existsSync(join(cwd, "layer.tar"))) return;
  console.error(`Building ${commit}`);
  mkdirSync(cwd, { recursive: true });
  step("git", ["archive", `--output=${join(cwd, "source.tar")}`, commit]);
  step("tar", ["-xf", "source.tar"], { cwd });
  step("npm", ["ci", "--global=false", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"], {
    cwd,
  });
  step(process.execPath, ["scripts/build.js"], { cwd });
  rmSync(join(cwd, "node_modules"), { recursive: true });
  step("tar", ["-cf", "layer.tar", "--mode=a+rX", "--transform=s,^,app/,", "dist"], { cwd });
}

/** Call it inside the cluster. Gives an entry for a kustomization's `images`. */
export function pushCommit(commit) {
  const newName = `${REGISTRY}/catalog-unpacker`;
  const layer = join(checkoutOf(commit), "layer.tar");
  const args = [
    "append",
    "--insecure",
    `--base=${productImage()}`,
    `--new_layer=${layer}`,
    `--new_tag=${newName}:${commit}`,
  ];
  const digest = /sha256:\w+/.exec(execFileSync(findProgram("crane"), args, { encoding: "utf8", stdio: "pipe" }))[0];
  return { name: "catalog-unpacker", newName, digest };
}
