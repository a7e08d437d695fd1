// `npm start`: installs, builds and runs `serve`, on the examples unless the arguments name what to serve.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { installDependencies } from "./dependencies.js";
import { main, root, step } from "./run.js";

const cli = join(root, "dist", "cli.js");

/** Only `serve` knows which of its flags take a value, and so which words are sources. */
function flagsWithValues() {
  const help = execFileSync(process.execPath, [cli, "serve", "--help"], { encoding: "utf8" });
  const flags = [...help.matchAll(/^ +(?:-(\w), )?--([\w-]+) </gm)];
  return Object.fromEntries(flags.map(([, short, long]) => [long, { type: "string", ...(short && { short }) }]));
}

function namesContent(args) {
  if (args.length === 0) return false;
  const options = flagsWithValues();
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  return tokens.some(({ kind, name }) => kind === "positional" || options[name]?.short === "f");
}

/** Serves the first state of examples/update until it is published, and gives the flags that go on to the second. */
async function withHeldUpdate() {
  const data = mkdtempSync(join(tmpdir(), "catalog-unpacker-example-"));
  process.on("exit", () => rmSync(data, { recursive: true, force: true }));
  const flagsFor = (file) => ["-f", join(root, "examples", "update", file), "--data-dir", data];
  const args = [cli, "serve", "--listen=127.0.0.1:0", "--log-level=warn", ...flagsFor("served.yaml")];
  const first = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  first.stdout.once("data", () => first.kill());
  await once(first, "exit");
  return [...flagsFor("held.yaml"), "--bundle-dir", join(root, "examples", "update", "bundles")];
}

await main(async () => {
  installDependencies();
  step(process.execPath, ["scripts/build.js"]);
  const args = process.argv.slice(2);
  const example = namesContent(args) ? [] : [join(root, "examples", "catalog")];
  if (example.length > 0 && !args.some((word) => word.startsWith("--data-dir")))
    example.push(...(await withHeldUpdate()));
  // npm moves to the package's root, but relative paths were typed where it was called.
  process.chdir(process.env.INIT_CWD ?? ".");
  // In this process, so that signals and the exit code are the server's own.
  process.argv = [process.execPath, cli, "serve", ...example, ...args];
  await import(pathToFileURL(cli).href);
});
