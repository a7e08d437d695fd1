import { Gauge, type Registry } from "prom-client";
import type { Catalog } from "../api/catalog.ts";
import type { ReadAccess } from "../api/spec.ts";
import { clusterInstallation } from "../kube/adapters/installation.ts";
import { clusterOlm } from "../kube/adapters/olm.ts";
import { clusterOlmV0 } from "../kube/adapters/olm-v0.ts";
import type { Cluster } from "../kube/client/cluster.ts";
import type { ClusterPorts } from "../kube/ports.ts";
import {
  certificateAt,
  certificateOfOperatorController,
  followOlmAuthority,
  type Peer,
} from "../kube/tls/olm-authority.ts";
import { OlmAdapter } from "../olm/adapter.ts";
import type { Olm } from "../olm/ports.ts";
import { CatalogSourceAdapter } from "../olm/v0/adapter.ts";
import type { Installation, MirrorState } from "../ports/installation.ts";

interface Options {
  /** `olmV0` is its global namespace. */
  flags: { olm?: boolean; olmMirror?: boolean; olmV0?: string; tlsDir?: string; defaultReadAccess?: ReadAccess };
  cluster: Cluster;
  ports: ClusterPorts;
  /** The base of the URLs in statuses. */
  url: string;
  metrics: Registry;
  onMirrorChange: (name: string) => void;
}

/** Each part is absent unless a flag asks for it. */
export interface Feeding {
  adapter?: OlmAdapter;
  installation?: Installation;
  /** How a Catalog stands with each OLM that it asks for. The first that lacks it speaks. */
  stateOf: (catalog: Catalog) => MirrorState | undefined;
  lead: (term: AbortSignal) => void;
}

const disabled = (message: string): MirrorState => ({ holds: false, reason: "AdapterDisabled", message });
const NO_V1 = disabled("nothing feeds OLM v1; install the olm-mirror or the olm-v1 overlay");
const NO_V0 = disabled("nothing feeds OLM v0; install the olm-v0 overlay");

export function feedOlm(options: Options): Feeding {
  const { flags, cluster, ports, url, metrics, onMirrorChange } = options;
  const { catalogs, certificate } = ports;
  const { defaultReadAccess, olmV0: globalNamespace } = flags;
  const { log, namespace } = cluster;
  const takeover = flags.olm ? { url, labels: ports.pod?.labels } : undefined;
  const olm = flags.olm || flags.olmMirror ? clusterOlm(cluster, takeover) : undefined;
  if (olm && takeover) measureTakeover(olm, metrics);
  const adapter = olm && new OlmAdapter({ catalogs, olm, defaultReadAccess, onMirrorChange, now: Date.now, log });
  const v0 = globalNamespace === undefined ? undefined : clusterOlmV0(cluster, globalNamespace);
  const sourceAdapter =
    v0 &&
    new CatalogSourceAdapter({
      catalogs,
      sources: v0,
      namespace,
      globalNamespace: globalNamespace ?? "",
      defaultReadAccess,
      onStateChange: onMirrorChange,
      now: Date.now,
      log,
    });
  let checkAuthority: (() => void) | undefined;
  // A catalogd that no longer trusts us says so in a status.
  olm?.onChange(() => checkAuthority?.());
  const peerIn = (found: Olm): Peer =>
    takeover
      ? () => certificateOfOperatorController(cluster)
      : () => certificateAt(found.list().find(({ status }) => status?.urls)?.status?.urls?.base);
  return {
    adapter,
    installation: (olm ?? v0) && clusterInstallation({ cluster, olm, v0, authority: () => certificate.current.ca }),
    stateOf(catalog) {
      const { spec } = catalog;
      const ofV1 =
        spec.olm || !spec.catalogSource ? (adapter?.mirrorStateOf(catalog) ?? (spec.olm && NO_V1)) : undefined;
      const ofV0 = spec.catalogSource && (sourceAdapter?.stateOf(catalog) ?? NO_V0);
      return ofV1 && ofV0 ? { ...together(ofV1, ofV0), catalogSource: ofV0.catalogSource } : (ofV1 ?? ofV0);
    },
    lead(term) {
      adapter?.lead(term);
      if (olm && flags.tlsDir) checkAuthority = followOlmAuthority(cluster, { certificate, peer: peerIn(olm) }, term);
      sourceAdapter?.lead(term);
    },
  };
}

/** Until an adapter has listed its objects it repeats the status, whose message already speaks for both. */
function together(a: MirrorState, b: MirrorState): MirrorState {
  const lacking = [a, b].find(({ holds }) => !holds);
  const whole = [a, b].find(({ message }) => message.includes(a.message) && message.includes(b.message));
  return lacking ?? whole ?? { ...a, message: `${a.message}, and ${b.message}` };
}

function measureTakeover(olm: Olm, metrics: Registry): void {
  const gauge: Gauge = new Gauge({
    name: "catalog_unpacker_olm_takeover_complete",
    help: "1 when catalogd is stopped and its Service leads here.",
    registers: [metrics],
    collect: () => gauge.set(Number(olm.synced() && !olm.handover()?.catalogdRuns && !olm.handover()?.foreignService)),
  });
}
