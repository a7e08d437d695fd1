import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { loadAll, YAMLException } from "js-yaml";
import * as z from "zod";
import { lineOfKey } from "../../runtime/key-line.ts";
import { parseAs } from "../../runtime/parse-as.ts";
import { textOfFile } from "../../runtime/text.ts";
import { FieldFault } from "../../runtime/unknown-keys.ts";

/** kubectl writes an empty list as null, and reads null and "" as absent. */
const optional = <T extends z.ZodType>(schema: T): z.ZodType<z.infer<T> | undefined> =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());
const text = optional(z.string());
const texts = optional(z.array(z.string()));
const flag = optional(z.boolean());

const cluster = z.object({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": flag,
  "tls-server-name": text,
  "proxy-url": text,
  extensions: optional(z.array(z.object({ name: z.string(), extension: z.unknown() }))),
});

const exec = z.object({
  apiVersion: z.string(),
  command: z.string(),
  args: texts,
  env: optional(z.array(z.object({ name: z.string(), value: z.string() }))),
  installHint: text,
  interactiveMode: optional(z.enum(["Never", "IfAvailable", "Always"])),
  provideClusterInfo: flag,
});

const user = z.object({
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  "as-uid": text,
  "as-groups": texts,
  "as-user-extra": optional(z.record(z.string(), z.array(z.string()))),
  exec: optional(exec),
  "auth-provider": optional(z.object({ name: z.string(), config: optional(z.record(z.string(), text)) })),
});

const context = z.object({ cluster: text, user: text, namespace: text });

const kubeconfig = z.object({
  "current-context": text,
  clusters: optional(z.array(z.object({ name: z.string(), cluster: optional(cluster) }))),
  users: optional(z.array(z.object({ name: z.string(), user: optional(user) }))),
  contexts: optional(z.array(z.object({ name: z.string(), context: optional(context) }))),
});

export type ClusterEntry = Partial<z.infer<typeof cluster>>;
export type UserEntry = Partial<z.infer<typeof user>>;
export type ExecEntry = z.infer<typeof exec>;
export type Kubeconfig = z.infer<typeof kubeconfig> & { path: string };

export function kubeFolder(env: NodeJS.ProcessEnv): string {
  return join(env.HOME || homedir(), ".kube");
}

/** The files that kubectl would merge, in order. */
export function kubeconfigPaths(named: string | undefined, env: NodeJS.ProcessEnv): string[] {
  if (named) return [named];
  return env.KUBECONFIG ? env.KUBECONFIG.split(delimiter).filter(Boolean) : [join(kubeFolder(env), "config")];
}

/** A missing file is an error only when a flag names it. */
export function readKubeconfigs(named: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig[] {
  return kubeconfigPaths(named, env)
    .filter((path) => named || existsSync(path))
    .map(read);
}

function read(path: string): Kubeconfig {
  const parsed = parseFile(path);
  const beside = (file: string | undefined): string | undefined => file && resolve(dirname(path), file);
  for (const { cluster: entry } of parsed.clusters ?? []) {
    if (entry) entry["certificate-authority"] = beside(entry["certificate-authority"]);
  }
  for (const { user: entry } of parsed.users ?? []) {
    if (!entry) continue;
    for (const key of ["client-certificate", "client-key", "tokenFile"] as const) entry[key] = beside(entry[key]);
    // A bare name is looked up on PATH.
    if (entry.exec && /[/\\]/.test(entry.exec.command)) entry.exec.command = resolve(dirname(path), entry.exec.command);
  }
  return { ...parsed, path };
}

/** An unknown key is passed over, as kubectl does: other programs write this file too. */
function parseFile(path: string): z.infer<typeof kubeconfig> {
  try {
    return parseAs(kubeconfig, readYaml(path)[0] ?? {});
  } catch (error) {
    if (!(error instanceof FieldFault)) throw error;
    throw new Error(`${path}:${lineOfKey(textOfFile(path, readFileSync(path)), 0, error.path) ?? 1}: ${error.message}`);
  }
}

/** A file's documents. */
export function readYaml(path: string): unknown[] {
  try {
    return loadAll(textOfFile(path, readFileSync(path)), null, { json: true });
  } catch (error) {
    // The parser's own message quotes the file, which holds credentials.
    throw error instanceof YAMLException ? new Error(`${path}:${error.mark.line + 1}: ${error.reason}`) : error;
  }
}

/** A value that an entry gives in base64, or else as a file. */
export function dataOrFile(data: string | undefined, file: string | undefined): string | undefined {
  return data ? Buffer.from(data, "base64").toString() : file && readFileSync(file, "utf8");
}
