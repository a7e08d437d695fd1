import { readFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import type { V1Pod } from "@kubernetes/client-node";
import type { Peer, Peers } from "../../ports/peers.ts";
import type { ServerIdentity } from "../../unpack/job/task.ts";
import { COMPONENT_LABEL } from "../client/cluster.ts";
import type { Watch } from "../client/watch.ts";

export interface PeersOptions {
  pods: Watch<V1Pod>;
  ownName: string;
  port: number;
  tokenFile: string;
  identity: () => ServerIdentity;
}

export function clusterPeers({ pods, ownName, port, tokenFile, identity }: PeersOptions): Peers {
  return {
    list: () =>
      pods.list().flatMap(({ metadata, status }): Peer[] => {
        const name = metadata?.name ?? "";
        const address = status?.podIP;
        if (metadata?.labels?.[COMPONENT_LABEL] !== "controller" || name === ownName) return [];
        // It may come back with the only copy of a revision.
        if (!address) return [{ name, url: undefined, ready: false }];
        const isReady = status.conditions?.some(
          (condition) => condition.type === "Ready" && condition.status === "True",
        );
        const url = `https://${isIPv6(address) ? `[${address}]` : address}:${port}`;
        return [{ name, url, ready: isReady === true && !metadata.deletionTimestamp }];
      }),
    credentials: async () => ({ ...identity(), token: (await readFile(tokenFile, "utf8")).trim() }),
  };
}
