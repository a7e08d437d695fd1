import type { V1Container, V1EnvFromSource, V1EnvVar, V1Pod, V1PodSecurityContext } from "@kubernetes/client-node";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);

/** What the clouds' credential helpers read. */
const CLOUD_VARIABLES = [
  ...["REGION", "DEFAULT_REGION", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map((name) => `AWS_${name}`),
  ...["TENANT_ID", "CLIENT_ID", "CLIENT_SECRET"].map((name) => `AZURE_${name}`),
  "GOOGLE_CLOUD_PROJECT",
];

/** What a Job takes from the controller's own pod. It is the same on every replica. */
export interface Inherited {
  container: Pick<V1Container, "image" | "imagePullPolicy" | "env"> & { runAsUser?: number };
  user: Pick<V1PodSecurityContext, "runAsUser" | "runAsGroup" | "fsGroup">;
  pullSecrets: string[];
}

export function inheritedFrom({ spec }: V1Pod): Inherited {
  const own = spec?.containers.find(({ name }) => name === "controller") ?? spec?.containers[0];
  const { image, imagePullPolicy, envFrom, securityContext } = own ?? {};
  const { runAsUser, runAsGroup, fsGroup } = spec?.securityContext ?? {};
  // Entries are copied whole, so a proxy's password that comes from a Secret stays in it.
  const proxies = own?.env?.filter(({ name }) => PROXY_VARIABLES.includes(name)) ?? [];
  const env = [...(envFrom ?? []).flatMap(neededOf), ...proxies];
  return {
    container: { image, imagePullPolicy, env, runAsUser: securityContext?.runAsUser },
    user: { runAsUser, runAsGroup, fsGroup },
    pullSecrets: spec?.imagePullSecrets?.flatMap(({ name }) => name ?? []) ?? [],
  };
}

/** The kubelet skips an optional key that is absent, and of two variables with one name it takes the later. */
function neededOf({ prefix = "", secretRef, configMapRef }: V1EnvFromSource): V1EnvVar[] {
  return [...PROXY_VARIABLES, ...CLOUD_VARIABLES]
    .filter((name) => name.startsWith(prefix))
    .map((name) => {
      const key = { name: (secretRef ?? configMapRef)?.name, key: name.slice(prefix.length), optional: true };
      return { name, valueFrom: secretRef ? { secretKeyRef: key } : { configMapKeyRef: key } };
    });
}
