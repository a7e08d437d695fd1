// The `oidc` auth-provider. Many providers honour a refresh token once, so whoever spends it must save the next one where
// kubectl finds it. That is left to kubectl, which also knows each way in which a provider takes a client's secret.
import { execFile } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "../../api/failure.ts";
import { kubeconfigPaths, readKubeconfigs } from "./files.ts";

/** kubectl's own, so that it refreshes whatever counts as expired here. */
const EXPIRY_MARGIN_MS = 10_000;
/** kubectl sets no limit on a provider's silence. */
const TIMEOUT_MS = 60_000;

/** Where a user's entry was found. */
export interface Login {
  kubeconfig: string | undefined;
  context: string;
  user: string;
}

/** The token that was `loaded` serves while it holds, since a kubeconfig that comes through a pipe can be read only once. */
export async function oidcToken(
  loaded: string,
  login: Login,
  env: NodeJS.ProcessEnv,
): Promise<{ authorization: string; expiresAt: number }> {
  if (expiryOf(loaded) > Date.now()) return { authorization: `Bearer ${loaded}`, expiresAt: expiryOf(loaded) };
  let saved = savedToken(login, env);
  if (saved.expiresAt <= Date.now()) {
    const trouble =
      obstacleToSaving(saved.file, kubeconfigPaths(login.kubeconfig, env)) ?? (await runKubectl(login, env));
    // Whatever kubectl says of the API server, the file tells whether it has refreshed.
    const { token: before } = saved;
    saved = savedToken(login, env);
    if (saved.token === before) throw new Error(`the oidc id-token has expired and cannot be refreshed: ${trouble}`);
  }
  return { authorization: `Bearer ${saved.token}`, expiresAt: saved.expiresAt };
}

/** Read anew each time, since kubectl may have refreshed it meanwhile. */
function savedToken(login: Login, env: NodeJS.ProcessEnv): { file: string; token: string; expiresAt: number } {
  for (const { path, users } of readKubeconfigs(login.kubeconfig, env)) {
    const entry = users?.find(({ name }) => name === login.user);
    if (!entry) continue;
    const token = entry.user?.["auth-provider"]?.config?.["id-token"] ?? "";
    return { file: path, token, expiresAt: expiryOf(token) };
  }
  throw new Error(`the oidc id-token has expired, and no kubeconfig file holds the user "${login.user}"; log in again`);
}

/** kubectl spends the token first, and only then puts a lock beside each file and writes to the user's. */
function obstacleToSaving(file: string, merged: string[]): string | undefined {
  const lock = merged.map((path) => `${path}.lock`).find((path) => existsSync(path));
  if (lock) return `the kubeconfig is locked; if no kubectl is running, remove ${lock}`;
  try {
    for (const path of [file, ...merged.map(nearestFolder)]) accessSync(path, constants.W_OK);
    return undefined;
  } catch (error) {
    return `a new one could not be saved (${messageOf(error)}); use a kubeconfig that you can write to`;
  }
}

function nearestFolder(path: string): string {
  const folder = dirname(path);
  return existsSync(folder) || folder === path ? folder : nearestFolder(folder);
}

/** Any request makes kubectl refresh. Gives what to tell the user if it turns out not to have. */
function runKubectl({ kubeconfig, context }: Login, env: NodeJS.ProcessEnv): Promise<string> {
  const args = ["version", "--request-timeout=5s", `--context=${context}`];
  if (kubeconfig) args.push(`--kubeconfig=${kubeconfig}`);
  return new Promise((resolve) => {
    execFile("kubectl", args, { env, timeout: TIMEOUT_MS }, (error, _output, complaint) => {
      if (codeOf(error) === "ENOENT") resolve("kubectl is not on PATH; install it, or log in again");
      else resolve(`${complaint.trim().replace(/\s+/g, " ") || "kubectl saved no new one"}; log in again`);
    });
  });
}

function expiryOf(jwt: string): number {
  const [, seconds = 0] = /"exp":\s*(\d+)/.exec(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString()) ?? [];
  return Number(seconds) * 1000 - EXPIRY_MARGIN_MS;
}
