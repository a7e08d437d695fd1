import { spawn } from "node:child_process";
import { codeOf, Failure } from "../../../api/failure.ts";
import { readAtMost } from "../../../http/body.ts";

const MAX_STDERR_CHARACTERS = 8192;
const MAX_TEXT_BYTES = 64 * 2 ** 20;

/** Where, and with what, git runs. */
export interface Workspace {
  directory: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export interface RunOptions {
  input?: string;
  /** Give up when git has printed nothing for this long. */
  stallMs?: number;
}

/** Git ended badly. `explainGitError` makes a Failure of it. */
export class GitError extends Error {
  readonly stderr: string;
  readonly stalled: boolean;

  constructor(stderr: string, stalled: boolean) {
    super("git failed");
    this.stderr = stderr;
    this.stalled = stalled;
  }
}

/** Git's output as it comes. However the iteration ends, git and its helpers have ended by then. */
export async function* gitOutput(
  { directory, env, signal }: Workspace,
  args: string[],
  { input = "", stallMs }: RunOptions = {},
): AsyncGenerator<Buffer, void> {
  signal.throwIfAborted();
  // Its own process group has no terminal to ask for a password on, and lets one signal reach ssh and the HTTP helper.
  const child = spawn("git", args, { cwd: directory, env, detached: true });
  let stderr = "";
  let stalled = false;
  let running = true;
  let startError: unknown;
  const closed = new Promise((resolve) => child.once("close", resolve)).finally(() => (running = false));
  const kill = (): void => {
    if (running && child.pid !== undefined) killGroup(child.pid);
  };
  const giveUp = (): void => {
    stalled = true;
    kill();
  };
  const stall = stallMs === undefined ? undefined : setTimeout(giveUp, stallMs);

  signal.addEventListener("abort", kill);
  child.once("error", (error) => (startError = error));
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-MAX_STDERR_CHARACTERS);
    stall?.refresh();
  });
  // A git that ends without reading its input says why on stderr.
  child.stdin.on("error", () => {}).end(input);
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const exitCode = await closed;
    signal.throwIfAborted();
    if (startError) throw explainStart(startError);
    if (exitCode !== 0) throw new GitError(stderr, stalled);
  } finally {
    clearTimeout(stall);
    signal.removeEventListener("abort", kill);
    kill();
    await closed;
  }
}

export async function gitText(workspace: Workspace, args: string[], options?: RunOptions): Promise<string> {
  const output = await readAtMost(gitOutput(workspace, args, options), MAX_TEXT_BYTES);
  if (output) return output.toString();
  const message = "the repository has too many files to list; name the catalog's own directory";
  throw new Failure("LimitExceeded", message, { retry: "onChange" });
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

function explainStart(cause: unknown): unknown {
  if (codeOf(cause) !== "ENOENT") return cause;
  const message = "the git program is not on PATH; install it";
  return new Failure("InvalidConfiguration", message, { retry: "withBackoff", cause });
}
