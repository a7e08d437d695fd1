import type { V1ConfigMap, V1Pod, V1Secret, V1ServiceAccount } from "@kubernetes/client-node";
import { Failure } from "../api/failure.ts";
import { GLOBAL_PULL_SECRET_COPY } from "../api/reference.ts";
import type { Access } from "../ports/access.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import type { Jobs } from "../ports/jobs.ts";
import type { Peers } from "../ports/peers.ts";
import type { References } from "../ports/references.ts";
import type { UploadTarget } from "../unpack/job/task.ts";
import type { Install } from "../unpack/unpacker.ts";
import { clusterCatalogs } from "./adapters/catalogs.ts";
import { copyGlobalPullSecret, type SecretName } from "./adapters/global-pull-secret.ts";
import { clusterPeers } from "./adapters/peers.ts";
import { ClusterReferences, secretsMountedBy } from "./adapters/references.ts";
import { clusterAccess } from "./adapters/tokens.ts";
import { followVersion } from "./adapters/variables.ts";
import { type Cluster, NAME, NAME_LABEL } from "./client/cluster.ts";
import { NamedObjects } from "./client/named-objects.ts";
import { repeat } from "./client/repeat.ts";
import { inheritedFrom } from "./jobs/inherited.ts";
import { ClusterJobs } from "./jobs/jobs.ts";
import { JOB_SETTINGS, type JobSettings, parseJobSettings } from "./jobs/settings.ts";
import { CA_CONFIG_MAP, publishAuthority, ServingCertificate, TLS_SECRET } from "./tls/serving.ts";

export interface ClusterPortsOptions {
  podName: string | undefined;
  install: Install;
  globalPullSecret: SecretName | undefined;
  tls: { names: string[]; directory: string | undefined };
  /** Where Jobs upload. */
  serviceUrl: string;
  /** The port on which every replica listens. */
  port: number;
  tokenFile: string;
}

export interface ClusterPorts {
  catalogs: Catalogs;
  references: References;
  access: Access;
  certificate: ServingCertificate;
  /** Absent outside a pod. */
  pod?: { uid: string; labels: Record<string, string> | undefined; jobs: Jobs; peers: Peers };
  /** Resolves when every port has its first list. */
  synced: Promise<void>;
  /** Starts the upkeep that only the leader does. */
  lead(term: AbortSignal): void;
}

/** Builds the reconciler's ports on a cluster. It waits, through any outage, until there is a certificate. */
export async function connectPorts(cluster: Cluster, options: ClusterPortsOptions): Promise<ClusterPorts> {
  const { podName, globalPullSecret, port, tokenFile } = options;
  let isSynced = false;
  let variables: Record<string, string> = {};
  const catalogs = clusterCatalogs(cluster, () => isSynced);
  const tlsSecret = cluster.watchOne<V1Secret>("secrets", TLS_SECRET);
  const globalCopy = cluster.watchOne<V1Secret>("secrets", GLOBAL_PULL_SECRET_COPY);
  const authority = cluster.watchOne<V1ConfigMap>("configmaps", CA_CONFIG_MAP);
  const jobSettings = cluster.watchOne<V1ConfigMap>("configmaps", JOB_SETTINGS.configMap);
  const accounts = cluster.watch<V1ServiceAccount>(cluster.path("serviceaccounts"));
  const [pod, certificate] = await Promise.all([
    podName === undefined ? undefined : ownPod(cluster, podName),
    ServingCertificate.follow({ cluster, secrets: tlsSecret, ...options.tls }),
  ]);

  const account = pod?.spec?.serviceAccountName ?? NAME;
  const settings = (): JobSettings | Failure => parseJobSettings(jobSettings.get(JOB_SETTINGS.configMap)?.data);
  const global = globalPullSecret ? [{ kind: "Secret" as const, name: GLOBAL_PULL_SECRET_COPY }] : [];
  const references = new ClusterReferences({
    secrets: new NamedObjects(cluster, "secrets"),
    configMaps: new NamedObjects(cluster, "configmaps"),
    accounts,
    accountNames: () =>
      [settings()].flatMap((jobs) => (jobs instanceof Failure ? [account] : [account, jobs.serviceAccountName])),
    ownSecrets: [TLS_SECRET, ...secretsMountedBy(pod)],
    install: { ...options.install, pullSecrets: global },
    variables: () => variables,
  });
  jobSettings.onChange(() => references.changed());
  const versionKnown = followVersion(cluster, (next) => {
    variables = next;
    references.changed();
  });

  const identity = (): { ca: string | undefined; servername: string } => {
    const { ca, servername } = certificate.current;
    return { ca, servername };
  };
  const inPod = (own: V1Pod): ClusterPorts["pod"] => {
    const pods = cluster.watch<V1Pod>(cluster.path("pods"), { labelSelector: `${NAME_LABEL}=${NAME}` });
    const upload = (): UploadTarget => ({ url: options.serviceUrl, ...identity() });
    return {
      uid: own.metadata?.uid ?? "",
      labels: own.metadata?.labels,
      jobs: new ClusterJobs({ cluster, pods, inherited: inheritedFrom(own), settings, upload }),
      peers: clusterPeers({ pods, ownName: own.metadata?.name ?? "", port, tokenFile, identity }),
    };
  };

  return {
    catalogs,
    references,
    certificate,
    access: clusterAccess(cluster.api, `system:serviceaccount:${cluster.namespace}:${account}`),
    pod: pod && inPod(pod),
    synced: Promise.all([cluster.listed(), versionKnown]).then(() => {
      isSynced = true;
    }),
    lead(term) {
      publishAuthority(cluster, authority, certificate, term);
      copyGlobalPullSecret(cluster, { copies: globalCopy, from: globalPullSecret, pod }, term);
    },
  };
}

function ownPod(cluster: Cluster, name: string): Promise<V1Pod> {
  return new Promise((resolve) => {
    repeat({ what: `read pod ${name}`, log: cluster.log, signal: cluster.signal }, async () => {
      resolve(await cluster.api.get<V1Pod>(`${cluster.path("pods")}/${name}`));
    });
  });
}
