// What a build says of itself.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** An image is built without the repository, so its commit comes from the variable COMMIT. */
export function buildIdentity() {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const git =
    existsSync(".git") && spawnSync("git", ["rev-parse", "--short=12", "HEAD"], { encoding: "utf8" }).stdout?.trim();
  const sources = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const path of [
    "package-lock.json",
    ...sources.sort((a, b) => (a < b ? -1 : 1)).map((name) => join("src", name)),
  ].filter(existsSync))
    hash.update(readFileSync(path));
  return { version, commit: process.env.COMMIT?.slice(0, 12) || git || "unknown", id: hash.digest("hex") };
}
