import type { V1Secret } from "@kubernetes/client-node";
import { stableJson } from "../../runtime/hash.ts";
import { ignoring } from "../client/api.ts";
import type { Cluster } from "../client/cluster.ts";
import { repeat } from "../client/repeat.ts";
import { Watch } from "../client/watch.ts";

export const GLOBAL_PULL_SECRET_COPY = "catalog-unpacker-global-pull-secret";

export interface SecretName {
  namespace: string;
  name: string;
}

/**
 * Keeps a copy of the global pull secret in the controller's namespace, since a pod cannot mount from another,
 * and removes the copy when there is no original. Runs while this replica leads.
 */
export function copyGlobalPullSecret(
  cluster: Cluster,
  secrets: Watch<V1Secret>,
  from: SecretName | undefined,
  signal: AbortSignal,
): void {
  const { api, log } = cluster;
  const path = `${cluster.path("secrets")}/${GLOBAL_PULL_SECRET_COPY}`;
  // A watch of one name is what a Role with resourceNames allows.
  const original =
    from &&
    new Watch<V1Secret>({
      api,
      path: `/api/v1/namespaces/${from.namespace}/secrets`,
      selectors: { fieldSelector: `metadata.name=${from.name}` },
      log,
      signal,
    });
  const sync = repeat({ what: "copy the global pull secret", log, signal }, async () => {
    await original?.listed;
    const [wanted] = original?.list() ?? [];
    const copy = secrets.get(GLOBAL_PULL_SECRET_COPY);
    if (!wanted) {
      if (copy) await api.delete(path);
    } else if (!copy) {
      const metadata = { name: GLOBAL_PULL_SECRET_COPY };
      await api.create(cluster.path("secrets"), { metadata, data: wanted.data }).catch(ignoring("AlreadyExists"));
    } else if (stableJson(copy.data ?? {}) !== stableJson(wanted.data ?? {})) {
      await api.replace(path, { metadata: copy.metadata, data: wanted.data }).catch(ignoring("Conflict"));
    }
  });
  original?.onChange(sync);
  secrets.onChange(sync, signal);
}
