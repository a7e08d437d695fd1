import type { V1Container, V1Pod, V1PodSecurityContext } from "@kubernetes/client-node";

const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

/** What a Job takes from the controller's own pod. It is the same on every replica. */
export interface Inherited {
  container: Pick<V1Container, "image" | "imagePullPolicy" | "env" | "envFrom"> & { runAsUser?: number };
  user: Pick<V1PodSecurityContext, "runAsUser" | "runAsGroup" | "fsGroup">;
  pullSecrets: string[];
}

export function inheritedFrom({ spec }: V1Pod): Inherited {
  const own = spec?.containers.find(({ name }) => name === "controller") ?? spec?.containers[0];
  const { image, imagePullPolicy, envFrom, securityContext } = own ?? {};
  const { runAsUser, runAsGroup, fsGroup } = spec?.securityContext ?? {};
  // Entries are copied whole, so a proxy's password that comes from a Secret stays in it.
  const env = own?.env?.filter(({ name }) => PROXY_VARIABLE.test(name));
  return {
    container: { image, imagePullPolicy, env, envFrom, runAsUser: securityContext?.runAsUser },
    user: { runAsUser, runAsGroup, fsGroup },
    pullSecrets: spec?.imagePullSecrets?.flatMap(({ name }) => name ?? []) ?? [],
  };
}
