import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { toolPath } from "./tools.ts";
import { waitFor } from "./wait.ts";

const START_TIMEOUT_MS = 100_000;
const LOG_TAIL_CHARACTERS = 3000;

/** Runs a server program in `directory`, with its log there. */
export function startDaemon(program, args, directory) {
  const logPath = join(directory, `${program}.log`);
  const log = openSync(logPath, "a");
  const child = spawn(toolPath(program), args, { cwd: directory, stdio: ["ignore", log, log] });
  closeSync(log);
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(child, "exit").finally(() => process.off("exit", kill));
  const hasExited = () => child.exitCode !== null || child.signalCode !== null;

  return {
    /** Waits for `isReady`; fails with the end of the log as soon as the program exits. */
    async ready(isReady) {
      try {
        await waitFor(() => hasExited() || isReady(), { timeout: START_TIMEOUT_MS, interval: 100 });
        if (hasExited()) throw new Error("It exited");
      } catch (cause) {
        const tail = readFileSync(logPath, "utf8").slice(-LOG_TAIL_CHARACTERS);
        throw new Error(`${program} did not start:\n${tail}`, { cause });
      }
    },
    async stop() {
      kill();
      await exited;
    },
  };
}
