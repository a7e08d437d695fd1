import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ExecCredentialPluginPolicy } from "@kubernetes/client-node/dist/exec_credential_policy.js";
import { messageOf } from "../../api/failure.ts";
import { kubeFolder, readYaml } from "./files.ts";

/**
 * Gives the program to run for a plugin's command, or throws if kuberc forbids it. Under an allowlist that is a full
 * path, so that a PATH which the kubeconfig sets cannot choose another program.
 */
export async function allowedProgram(command: string, env: NodeJS.ProcessEnv): Promise<string> {
  const path = env.KUBERC || join(kubeFolder(env), "kuberc");
  if (env.KUBERC === "off" || env.KUBECTL_KUBERC === "false" || (!env.KUBERC && !existsSync(path))) return command;
  // kubectl heeds the first document whose version it knows. That depends on its own version, so each counts here.
  const policies = readYaml(path) as (ExecCredentialPluginPolicy | null)[];
  // The package's main module takes a second to load, and its undici does not load on Node 20.
  const library = await import("@kubernetes/client-node/dist/exec_credential_policy.js");
  try {
    return policies.reduce((program, policy) => library.checkExecCredentialPluginPolicy(policy, program, env), command);
  } catch (error) {
    throw new Error(`${messageOf(error)}; see credentialPluginPolicy in ${path}`);
  }
}
