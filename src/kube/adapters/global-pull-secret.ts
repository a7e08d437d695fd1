import type { V1Pod, V1Secret } from "@kubernetes/client-node";
import { GLOBAL_PULL_SECRET_COPY } from "../../api/reference.ts";
import { stableJson } from "../../runtime/hash.ts";
import { ignoring } from "../client/api.ts";
import type { Cluster } from "../client/cluster.ts";
import { repeat } from "../client/repeat.ts";
import { Watch } from "../client/watch.ts";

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
  { copies: secrets, from, pod }: { copies: Watch<V1Secret>; from: SecretName | undefined; pod: V1Pod | undefined },
  signal: AbortSignal,
): void {
  const { api, log } = cluster;
  const path = `${cluster.path("secrets")}/${GLOBAL_PULL_SECRET_COPY}`;
  // The copy goes with the StatefulSet.
  const ownerReferences = pod?.metadata?.ownerReferences?.map(({ apiVersion, kind, name, uid }) => ({
    apiVersion,
    kind,
    name,
    uid,
  }));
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
      const metadata = { name: GLOBAL_PULL_SECRET_COPY, ownerReferences };
      await api.create(cluster.path("secrets"), { metadata, data: wanted.data }).catch(ignoring("AlreadyExists"));
    } else if (stableJson([copy.data, copy.metadata?.ownerReferences]) !== stableJson([wanted.data, ownerReferences])) {
      await api
        .replace(path, { metadata: Object.assign({}, copy.metadata, { ownerReferences }), data: wanted.data })
        .catch(ignoring("Conflict"));
    }
  });
  original?.onChange(sync);
  secrets.onChange(sync, signal);
}
