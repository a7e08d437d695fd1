import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Limits } from "../../fbc/limits.ts";
import type { Install, ObjectReference } from "../../unpack/unpacker.ts";
import { fileReference } from "../../unpack/file-reference.ts";
import { UsageError } from "../usage-error.ts";

export interface SourceOptions {
  directory?: string;
  image?: string;
  clientCert?: string;
  clientKey?: string;
  authFile?: string;
  caFile?: string;
  plainHttp?: boolean;
  registriesConf?: string;
  credentialHelper?: Record<string, string>;
}

export function addSourceFlags(command: Command): Command {
  command
    .option("--directory <path>", "the catalog's directory inside the source")
    .option("--image <name>", "which image to read, of several that are saved in the source");
  return addRegistryFlags(command);
}

export function addRegistryFlags(command: Command): Command {
  return command
    .option("--client-cert <file>", "a PEM certificate for a server that asks for one")
    .option("--client-key <file>", "its key (default: the certificate's file)")
    .option("--auth-file <file>", "registry credentials (default: podman's auth.json and Docker's config.json)")
    .option("--ca-file <file>", "PEM certificates to trust beside the system's roots")
    .option("--plain-http", "speak HTTP to the registry instead of HTTPS")
    .option("--registries-conf <file>", "a registries.conf that names mirrors")
    .option(
      "--credential-helper <hostpattern=name>",
      "ask docker-credential-NAME for these registries; may be repeated",
      parseCredentialHelper,
    );
}

/** Commander's parser for the repeatable `--credential-helper`. */
export function parseCredentialHelper(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, pattern, name] = /^([^=\s]+)=(\w[\w.-]*)$/.exec(value) ?? [];
  if (pattern && name) return { ...earlier, [pattern]: name };
  throw new InvalidArgumentError("Write HOSTPATTERN=NAME, as in *.registry.example=pass.");
}

export function installFrom(options: SourceOptions, limits: Limits, env: NodeJS.ProcessEnv): Install {
  const { authFile, caFile, clientCert, clientKey, registriesConf, credentialHelper = {} } = options;
  if (clientKey !== undefined && clientCert === undefined) throw new UsageError("--client-key needs --client-cert");
  const key = clientKey === undefined ? [] : [namedFile("--client-key", clientKey)];
  return {
    ...(clientCert !== undefined && { clientCertificate: [namedFile("--client-cert", clientCert), ...key] }),
    pullSecrets: authFile === undefined ? usualAuthFiles(env).map(fileReference) : [namedFile("--auth-file", authFile)],
    credentialHelpers: credentialHelper,
    authorities: caFile === undefined ? [] : [namedFile("--ca-file", caFile)],
    registries: registriesConf === undefined ? undefined : namedFile("--registries-conf", registriesConf),
    limits,
  };
}

/** In podman's order. */
function usualAuthFiles(env: NodeJS.ProcessEnv): string[] {
  const below = (directory: string | undefined, path: string): string | undefined => directory && join(directory, path);
  return [
    env.REGISTRY_AUTH_FILE,
    below(env.XDG_RUNTIME_DIR, "containers/auth.json") ?? `/run/containers/${process.getuid?.()}/auth.json`,
    below(env.XDG_CONFIG_HOME || below(env.HOME, ".config"), "containers/auth.json"),
    below(env.DOCKER_CONFIG || below(env.HOME, ".docker"), "config.json"),
  ].flatMap((path) => (path && existsSync(path) ? [path] : []));
}

function namedFile(flag: string, path: string): ObjectReference {
  if (!existsSync(path)) throw new UsageError(`${flag} names ${path}, which does not exist`);
  return fileReference(path);
}
