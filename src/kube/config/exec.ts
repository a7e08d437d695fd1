import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { codeOf, messageOf } from "../../api/failure.ts";
import { type ClusterEntry, dataOrFile, type ExecEntry } from "./files.ts";
import { allowedProgram } from "./kuberc.ts";

const VERSIONS = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

const answer = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => status.token || (status.clientCertificateData && status.clientKeyData)),
});

/** Runs a credential plugin. It gets the terminal, so that it can show a login address or ask for a code. */
export async function runPlugin(
  { apiVersion, command, args = [], env: extra = [], installHint, interactiveMode, provideClusterInfo }: ExecEntry,
  cluster: ClusterEntry,
  env: NodeJS.ProcessEnv,
): Promise<{ authorization?: string; cert?: string; key?: string; expiresAt?: number }> {
  const failed = (what: string): Error => new Error(`the exec plugin ${command} ${what}`);
  if (!VERSIONS.includes(apiVersion)) throw failed(`has the unsupported apiVersion ${apiVersion}; use ${VERSIONS[0]}`);
  const interactive = interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (interactiveMode === "Always" && !interactive) throw failed("needs a terminal, and standard input is none");

  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };
  const child = spawn(await allowedProgram(command, env), args, {
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    env: {
      ...env,
      ...Object.fromEntries(extra.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
    },
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]).catch((error: unknown) => {
    throw failed(codeOf(error) === "ENOENT" ? `is not installed; ${installHint ?? "install it"}` : messageOf(error));
  });
  if (code !== 0) throw failed(`failed with exit code ${code}`);

  const status = statusOf(output);
  if (!status) throw failed("printed no ExecCredential with a token or a certificate");
  return {
    authorization: status.token ? `Bearer ${status.token}` : undefined,
    cert: status.clientCertificateData ?? undefined,
    key: status.clientKeyData ?? undefined,
    expiresAt: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : undefined,
  };
}

function statusOf(output: string): z.infer<typeof answer>["status"] | undefined {
  try {
    return answer.parse(JSON.parse(output)).status;
  } catch {
    return undefined;
  }
}

function clusterInfo({ extensions, "certificate-authority": file, ...cluster }: ClusterEntry): object {
  const ca = dataOrFile(cluster["certificate-authority-data"], file);
  return {
    ...cluster,
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}
