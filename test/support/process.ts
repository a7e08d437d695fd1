// The built command as a long-running process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { waitFor } from "./wait.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

const INSPECTING = new Set(["plan", "diff", "approve", "promote", "rollback", "unpin", "ui"]);

/** Most tests' catalogs name images that exist nowhere, so a command pulls bundles only with `pullsBundles`. */
export function startCli(args, { env, pullsBundles = args.some((word) => word.startsWith("--bundle-dir")) } = {}) {
  const flags = INSPECTING.has(args[0]) && !pullsBundles ? ["--no-bundles"] : [];
  const child = spawn(process.execPath, [CLI, ...args.toSpliced(1, 0, ...flags)], { env: { ...process.env, ...env } });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const running = {
    pid: child.pid,
    stdout: "",
    stderr: "",
    /** Resolves to the exit code. */
    exited: once(child, "close").then(([code]) => (process.off("exit", kill), code)),
    signal: (name) => child.kill(name),
    stop: (signal = "SIGKILL") => (child.kill(signal), running.exited),

    /** Waits for `check`; fails with the process's messages as soon as it exits. */
    async until(check) {
      const value = await waitFor(() => child.exitCode !== null || check(), { timeout: 60_000 });
      if (child.exitCode !== null) throw new Error(`${args[0]} exited with ${child.exitCode}:\n${running.stderr}`);
      return value;
    },
  };
  child.stdout.on("data", (text) => (running.stdout += text));
  child.stderr.on("data", (text) => (running.stderr += text));
  return running;
}

/** `serve` on a free port. `status(name)` is a Catalog's status, or undefined. */
export async function startServe(args, options) {
  const server = startCli(["serve", "--listen=127.0.0.1:0", ...args], options);
  server.url = await server.until(() => /listening on (\S+)\/catalogs/.exec(server.stderr)?.[1]);
  server.grpc = /gRPC is at (\S+)/.exec(server.stderr)?.[1];
  server.status = async (name) => {
    const response = await fetch(`${server.url}/catalogs/${name}`);
    return response.ok ? (await response.json()).status : undefined;
  };
  return server;
}
