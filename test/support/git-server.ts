// Real git repositories, served by git's own HTTP backend and by sshd.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { temporaryDirectory } from "./catalogs.ts";
import { createCertificate } from "./certificate.ts";
import { startDaemon } from "./daemon.ts";
import { freePort } from "./wait.ts";

/** For `describe.skipIf(!hasTools(...SSH_TOOLS))`. */
export const SSH_TOOLS = ["sshd", "ssh", "ssh-keygen"];

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** A repository on the branch `main`. `commit({path: content | null})` gives the new commit's hash. */
export function createRepository({ objectFormat = "sha1" } = {}) {
  const directory = temporaryDirectory();
  const git = (...args) => execFileSync("git", args, { cwd: directory, env: GIT_ENV, stdio: "pipe" }).toString().trim();
  git("init", "--initial-branch=main", `--object-format=${objectFormat}`);
  git("config", "uploadpack.allowFilter", "true");
  return {
    directory,
    git,
    commit(files = {}) {
      for (const [name, content] of Object.entries(files)) {
        const path = join(directory, name);
        mkdirSync(dirname(path), { recursive: true });
        if (content === null) rmSync(path, { recursive: true });
        else writeFileSync(path, content);
      }
      git("add", "--all");
      git("commit", "--allow-empty", "--message=Change the catalog");
      return git("rev-parse", "HEAD");
    },
  };
}

function runBackend(request, response, onBytes) {
  const { pathname, search } = new URL(request.url, "https://git.example");
  const env = {
    ...GIT_ENV,
    GIT_PROJECT_ROOT: "/",
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: request.headers["git-protocol"],
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  request.pipe(backend.stdin).on("error", () => {});
  const chunks = [];
  backend.stdout.on("data", (chunk) => chunks.push(chunk));
  backend.on("close", () => {
    const output = Buffer.concat(chunks);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    onBytes(output.length);
    response.writeHead(Number.parseInt(Status), headers).end(output.subarray(end + 4));
  });
}

/**
 * Serves every repository of `createRepository` at `urlOf(repository)`, behind basic auth when `password` is set.
 * `intercept(request, response)` may answer in git's place, and then returns true.
 */
export async function startHttpsGitServer({ address = "127.0.0.1", username = "reader", password } = {}) {
  const { ca, cert, key } = await createCertificate([address]);
  const expected = `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  const server = createServer({ cert, key }, (request, response) => {
    git.requests.push({ method: request.method, url: request.url, authorization: request.headers.authorization });
    if (git.intercept?.(request, response)) return;
    if (password && request.headers.authorization !== expected) {
      response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    } else runBackend(request, response, (bytes) => (git.bytesSent += bytes));
  });
  await once(server.listen(0, address), "listening");
  const git = {
    ca,
    origin: `https://${address}:${server.address().port}`,
    urlOf: (repository) => git.origin + repository.directory,
    requests: [],
    bytesSent: 0,
    intercept: undefined,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return git;
}

export function createSshKey({ passphrase = "" } = {}) {
  const path = join(temporaryDirectory(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-C", "", "-f", path]);
  return { path, privateKey: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

/**
 * The same over SSH. `secret` holds the keys of an `ssh-auth` Secret that the server accepts.
 * With `protocol: 0` it is an sshd as distributions set it up, which does not pass on a client's wish for protocol 2.
 */
export async function startSshGitServer({ address = "127.0.0.1", protocol = 2 } = {}) {
  const directory = temporaryDirectory();
  const [host, client, port] = [createSshKey(), createSshKey(), await freePort()];
  const config = [
    `ListenAddress ${address}:${port}`,
    `HostKey ${host.path}`,
    `AuthorizedKeysFile ${client.path}.pub`,
    "PidFile none",
    "StrictModes no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "DisableForwarding yes",
    "KexAlgorithms curve25519-sha256",
    'ForceCommand git-shell -c "$SSH_ORIGINAL_COMMAND"',
    ...(protocol === 2 ? ["AcceptEnv GIT_PROTOCOL"] : []),
  ];
  writeFileSync(join(directory, "config"), `${config.join("\n")}\n`);
  // As root, sshd needs this folder, which its service would have made.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
  const daemon = startDaemon("sshd", ["-D", "-e", "-f", join(directory, "config")], directory);
  await daemon.ready(async () => {
    const socket = connect(port, address);
    return once(socket, "data").finally(() => socket.destroy());
  });
  return {
    urlOf: (repository) => `ssh://${userInfo().username}@${address}:${port}${repository.directory}`,
    secret: { "ssh-privatekey": client.privateKey, known_hosts: `[${address}]:${port} ${host.publicKey}\n` },
    stop: () => daemon.stop(),
  };
}
