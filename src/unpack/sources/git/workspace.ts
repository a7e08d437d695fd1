import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { systemRoots } from "../../../http/roots.ts";
import { type AuthSecret, readAuthSecret, type ServerAccess } from "../auth-secret.ts";
import { readTrust } from "../trust.ts";
import type { Context } from "../../unpacker.ts";
import { gitText, type Workspace } from "./process.ts";

export type Remote = ServerAccess & { repository: string };

interface Setup {
  env?: NodeJS.ProcessEnv;
  config?: Record<string, string>;
  /** By name. Git runs in their folder, so no path needs quoting. */
  files?: Record<string, string>;
}

const ALWAYS_INHERITED = /^(PATH|(https?|all|no)_proxy)$/i;
/**
 * With no Secret, a person at a command line gets their own git and ssh setup, and a credential helper may need any
 * variable. These alone would lead git to another repository, as in a hook, or change what it prints.
 */
const MISLEADING = /^(LANGUAGE|GIT_(?!SSH|SSL_|CONFIG_|ASKPASS|PROXY_|HTTP_|EXEC_PATH).*)$/;

const SSH = "ssh -o BatchMode=yes -o StrictHostKeyChecking=yes -o ConnectTimeout=120 -o ServerAliveInterval=60";
const SSH_FROM_SECRET =
  "-F /dev/null -i identity -o IdentitiesOnly=yes -o UserKnownHostsFile=known_hosts -o GlobalKnownHostsFile=/dev/null";
// printf is built into the shell, so the password is in no process's arguments.
const CREDENTIAL_HELPER = String.raw`!f() { printf 'username=%s\npassword=%s\n' "$CATALOG_USERNAME" "$CATALOG_PASSWORD"; }; f`;

/** A private folder in which git knows the repository as `origin`, so that no value of a spec is ever an argument. */
export async function openWorkspace(remote: Remote, context: Context): Promise<Workspace> {
  const secret = remote.authSecret === undefined ? undefined : await readAuthSecret(remote.authSecret, context);
  const transport = /^https?:/.test(remote.repository) ? await overHttp(remote, secret, context) : overSsh(secret);
  const config = Object.entries({
    "remote.origin.url": remote.repository,
    "core.hooksPath": "/dev/null",
    "maintenance.auto": "false",
    "fetch.unpackLimit": "1",
    ...transport.config,
  });
  const inherited = Object.entries(context.env).filter(
    ([name]) => ALWAYS_INHERITED.test(name) || (!secret && !MISLEADING.test(name)),
  );
  const own = (!secret && Number(context.env.GIT_CONFIG_COUNT)) || 0;
  const directory = resolve(await mkdtemp(join(context.scratch, "git-")));
  const env = {
    ...Object.fromEntries(inherited),
    ...(secret && { GIT_CONFIG_NOSYSTEM: "1" }),
    GIT_DIR: join(directory, "repository"),
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
    TMPDIR: directory,
    GIT_CONFIG_COUNT: String(own + config.length),
    ...Object.fromEntries(config.map(([key], i) => [`GIT_CONFIG_KEY_${own + i}`, key])),
    ...Object.fromEntries(config.map(([, value], i) => [`GIT_CONFIG_VALUE_${own + i}`, value])),
    ...transport.env,
  };
  const workspace = { directory, env, signal: context.signal };
  try {
    for (const [name, text] of Object.entries(transport.files ?? {})) {
      await writeFile(join(directory, name), `${text}\n`, { mode: 0o600 });
    }
    const needsSsh =
      !secret && !/^https?:/.test(remote.repository) && !context.env.GIT_SSH_COMMAND && !context.env.GIT_SSH;
    const isConfigured =
      needsSsh && (await gitText(workspace, ["config", "--default=", "--get", "core.sshCommand"])).trim();
    return needsSsh && !isConfigured
      ? { ...workspace, env: { ...env, GIT_SSH_VARIANT: "ssh", GIT_SSH_COMMAND: SSH } }
      : workspace;
  } catch (error) {
    await removeWorkspace(workspace);
    throw error;
  }
}

export function removeWorkspace({ directory }: Workspace): Promise<void> {
  return rm(directory, { recursive: true, force: true, maxRetries: 3 });
}

async function overHttp(remote: Remote, secret: AuthSecret | undefined, context: Context): Promise<Setup> {
  const origin = remote.repository.split("/", 3).join("/");
  const password = secret && (secret.line("password") ?? secret.line("token"));
  if (secret && !password) throw secret.lacks("password or token");
  const { authorities, client } = await readTrust(remote, context);
  const { GIT_SSL_CAINFO, SSL_CERT_FILE, SSL_CERT_DIR } = context.env;
  const system = (): string[] => systemRoots({ ...context.env, SSL_CERT_FILE: GIT_SSL_CAINFO ?? SSL_CERT_FILE });
  const hasOwnRoots = authorities.length > 0 || Boolean(GIT_SSL_CAINFO ?? SSL_CERT_FILE ?? SSL_CERT_DIR);
  const roots = hasOwnRoots && [...system(), ...authorities].join("\n");
  return {
    env: {
      // A person's own `insteadOf` may turn HTTPS into SSH. A redirect cannot.
      GIT_ALLOW_PROTOCOL: origin.startsWith("https:") ? "https:ssh" : "http:https:ssh",
      ...(secret && { CATALOG_USERNAME: secret.line("username") ?? "x-access-token", CATALOG_PASSWORD: password }),
      ...(roots && { GIT_SSL_CAINFO: "authorities.pem" }),
      ...(client && { GIT_SSL_CERT: "client.crt", GIT_SSL_KEY: "client.key" }),
    },
    config: {
      // Like ssh's timeouts, these end a git whose parent was killed.
      "http.lowSpeedLimit": "1",
      "http.lowSpeedTime": "180",
      // For this origin only, so that a redirect takes the password nowhere.
      ...(secret && { [`credential.${origin}.helper`]: CREDENTIAL_HELPER }),
    },
    files: {
      ...(roots && { "authorities.pem": roots }),
      ...(client && { "client.crt": client.cert, "client.key": client.key }),
    },
  };
}

function overSsh(secret: AuthSecret | undefined): Setup {
  const user = standInUser();
  const env = { ...user.env, GIT_ALLOW_PROTOCOL: "ssh" };
  if (!secret) return { env, files: user.files };

  const identity = secret.text("ssh-privatekey");
  const knownHosts = secret.text("known_hosts");
  if (!identity) throw secret.lacks("ssh-privatekey");
  if (!knownHosts) throw secret.lacks("known_hosts, which tells the real server from an impostor (see ssh-keyscan)");
  return {
    env: { ...env, GIT_SSH_VARIANT: "ssh", GIT_SSH_COMMAND: `${SSH} ${SSH_FROM_SECRET}` },
    files: { ...user.files, identity, known_hosts: knownHosts },
  };
}

/** ssh refuses to run as a user with no passwd entry, which is how OpenShift and others run a pod. */
function standInUser(): Setup {
  try {
    userInfo();
    return {};
  } catch {
    const gid = process.getgid?.();
    return {
      env: { LD_PRELOAD: "libnss_wrapper.so", NSS_WRAPPER_PASSWD: "passwd", NSS_WRAPPER_GROUP: "group" },
      files: { passwd: `git:x:${process.getuid?.()}:${gid}::/nonexistent:/bin/sh`, group: `git:x:${gid}:` },
    };
  }
}
