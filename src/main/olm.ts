import { Gauge, type Registry } from "prom-client";
import type { ReadAccess } from "../api/spec.ts";
import { clusterInstallation } from "../kube/adapters/installation.ts";
import { clusterOlm } from "../kube/adapters/olm.ts";
import type { Cluster } from "../kube/client/cluster.ts";
import type { ClusterPorts } from "../kube/ports.ts";
import { OlmAdapter } from "../olm/adapter.ts";
import type { Installation } from "../ports/installation.ts";

interface Options {
  flags: { olm?: boolean; olmMirror?: boolean; defaultReadAccess?: ReadAccess };
  cluster: Cluster;
  ports: ClusterPorts;
  /** The base of the URLs in statuses. */
  url: string;
  metrics: Registry;
  onMirrorChange: (name: string) => void;
}

/** Undefined when neither way of feeding OLM is chosen. */
export function feedOlm(options: Options): { adapter: OlmAdapter; installation: Installation } | undefined {
  const { flags, cluster, ports, url, metrics, onMirrorChange } = options;
  const { catalogs, certificate } = ports;
  if (!flags.olm && !flags.olmMirror) return undefined;
  const olm = clusterOlm(cluster, flags.olm ? { url, labels: ports.pod?.labels } : undefined);
  if (flags.olm) {
    const gauge: Gauge = new Gauge({
      name: "catalog_unpacker_olm_takeover_complete",
      help: "1 when catalogd is stopped and its Service leads here.",
      registers: [metrics],
      collect: () =>
        gauge.set(Number(olm.synced() && !olm.handover()?.catalogdRuns && !olm.handover()?.foreignService)),
    });
  }
  const { defaultReadAccess } = flags;
  return {
    adapter: new OlmAdapter({ catalogs, olm, defaultReadAccess, onMirrorChange, now: Date.now, log: cluster.log }),
    installation: clusterInstallation({ cluster, olm, authority: () => certificate.current.ca }),
  };
}
