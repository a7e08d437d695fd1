import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Logger } from "pino";
import * as z from "zod";
import { codeOf } from "../api/failure.ts";
import { parseJson } from "../http/body.ts";
import type { Credential } from "./docker-config.ts";
import { DOCKER_HUB } from "./reference.ts";

const HELPER_TIMEOUT_MS = 60_000;
const LOGGED_CHARACTERS = 1000;

/** One way to get a credential. `source` names where it is kept, for messages. */
export type Login = { source: string; credential: Credential } | { helper: string };

/** What one resolve or unpack lends to the long-lived parts of the client. */
export interface Call {
  env: NodeJS.ProcessEnv;
  log: Logger;
  signal: AbortSignal;
}

/** Why a login gave no access, as a clause of a message. */
export interface Declined {
  declined: string;
}

const helperAnswer = z.object({ Username: z.string(), Secret: z.string() });
const helperExit = z.object({ stdout: z.instanceof(Buffer), stderr: z.instanceof(Buffer), killed: z.boolean() });

export function describeLogin(login: Login): string {
  return "helper" in login ? `docker-credential-${login.helper}` : login.source;
}

export async function credentialOf(login: Login, host: string, call: Call): Promise<Credential | Declined> {
  if ("credential" in login) return login.credential;
  const program = describeLogin(login);
  if (!/^[\w.-]+$/.test(login.helper)) return { declined: `${program} is not the name of a program` };
  try {
    const answer = parseJson(helperAnswer, await ask(program, host, call));
    if (!answer) return { declined: `${program} did not print credentials as JSON` };
    const { Username: username, Secret: secret } = answer;
    return username === "<token>" ? { identityToken: secret } : { username, password: secret };
  } catch (error) {
    call.signal.throwIfAborted();
    return { declined: `${program} ${helperProblem(error, program, call.log)}` };
  }
}

async function ask(program: string, host: string, { env, signal }: Call): Promise<Buffer> {
  const options = { env, signal, timeout: HELPER_TIMEOUT_MS, killSignal: "SIGKILL", encoding: "buffer" } as const;
  const running = promisify(execFile)(program, ["get"], options);
  // A helper that exits without reading is judged by its exit.
  running.child.stdin?.on("error", () => {}).end(host === DOCKER_HUB ? "https://index.docker.io/v1/" : host);
  return (await running).stdout;
}

function helperProblem(error: unknown, program: string, log: Logger): string {
  if (codeOf(error) === "ENOENT") return "is not on PATH";
  const exit = helperExit.safeParse(error).data;
  if (!exit) return "could not be run";
  if (exit.killed) return "did not answer in time";
  if (exit.stdout.includes("credentials not found")) return "has no credentials for it";
  // Its words may change with every try, so they are for the log alone.
  log.warn({ stderr: exit.stderr.toString().slice(-LOGGED_CHARACTERS) }, `${program} failed`);
  return "failed, and the log has its error output";
}
