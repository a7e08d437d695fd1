import { randomUUID } from "node:crypto";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { collectDefaultMetrics, Registry } from "prom-client";
import type { ReadAccess } from "../api/spec.ts";
import { Controller } from "../controller/controller.ts";
import { ChildJobs } from "../jobs/child-jobs.ts";
import { childRepack } from "../jobs/child-repack.ts";
import { routeJobs } from "../jobs/router.ts";
import type { SecretName } from "../kube/adapters/global-pull-secret.ts";
import { KubeApi } from "../kube/client/api.ts";
import { Cluster } from "../kube/client/cluster.ts";
import { Lease } from "../kube/client/lease.ts";
import { type ClusterPorts, type ClusterPortsOptions, connectPorts } from "../kube/ports.ts";
import { COMMIT, VERSION } from "../runtime/build.ts";
import { hashOf } from "../runtime/hash.ts";
import { aborted, interruptSignal } from "../runtime/interrupt.ts";
import { jsonLog } from "../runtime/log.ts";
import { listenForProbes } from "../server/probes.ts";
import { createService } from "../server/service.ts";
import { emptyDirectory } from "../standalone/data-directory.ts";
import { openStore, type Store } from "../store/store.ts";
import type { UploadTarget } from "../unpack/job/task.ts";
import { createSources } from "../unpack/table.ts";
import type { Install } from "../unpack/unpacker.ts";
import { type ListenAddress, localAuthority } from "./listen-address.ts";
import { feedOlm } from "./olm.ts";

export interface ControllerFlags {
  listen: ListenAddress;
  maxJobs: number;
  logLevel: string;
  limits: Install["limits"];
  namespace: string;
  podName?: string;
  kubeconfig?: string;
  dataDir: string;
  probeListen: ListenAddress;
  service: string;
  url?: string;
  tlsDir?: string;
  tokenFile: string;
  defaultReadAccess?: ReadAccess;
  olm?: boolean;
  olmMirror?: boolean;
  /** OLM v0's global namespace. */
  olmV0?: string;
  grpcListen: ListenAddress;
  checkedNames?: boolean;
  globalPullSecret?: SecretName;
  credentialHelper?: Record<string, string>;
  caConfigMap?: string;
  registriesConfigMap?: string;
}

interface Replica {
  flags: ControllerFlags;
  cluster: Cluster;
  ports: ClusterPorts;
  store: Store;
  metrics: Registry;
  onReady: () => void;
  stop: AbortSignal;
}

export async function runController(flags: ControllerFlags): Promise<void> {
  const stop = interruptSignal();
  const log = jsonLog({ level: flags.logLevel, base: null, formatters: { level: (level) => ({ level }) } });
  const api = new KubeApi({ kubeconfig: flags.kubeconfig, direct: true });
  const metrics = new Registry();
  collectDefaultMetrics({ register: metrics });
  let isReady = false;
  const probes = await listenForProbes({ ...flags.probeListen, ready: () => isReady && !stop.aborted, metrics });
  // The watches outlast the stop signal, because readers that are still being served need them.
  const watches = new AbortController();
  try {
    // A migration may take longer than the liveness probe waits, so the probes answer already.
    const repack = childRepack(fileURLToPath(new URL("./repack.js", import.meta.url)));
    const store = await openStore(flags.dataDir, { log, repack });
    const cluster = new Cluster({ api, namespace: flags.namespace, log, signal: watches.signal });
    const ports = await Promise.race([connectPorts(cluster, portsOptions(flags)), aborted(stop)]);
    if (ports) await runReplica({ flags, cluster, ports, store, metrics, onReady: () => (isReady = true), stop });
  } finally {
    watches.abort();
    await probes.close();
  }
}

/** Serves until it is stopped, and reconciles whenever it holds the lease. */
async function runReplica({ flags, cluster, ports, store, metrics, onReady, stop }: Replica): Promise<void> {
  const { catalogs, references, access, certificate, pod } = ports;
  const { log } = cluster;
  const { env } = process;
  // Not on the volume, since a child's copies of Secrets go here. The name is stable, so a restart clears the litter.
  const scratch = join(tmpdir(), `catalog-unpacker-${hashOf(flags.dataDir).slice(0, 8)}`);
  await emptyDirectory(scratch);

  const dist = fileURLToPath(new URL(".", import.meta.url));
  const ownUrl = `https://${localAuthority(flags.listen)}`;
  const upload = (): UploadTarget => ({
    url: ownUrl,
    ca: certificate.current.ca,
    servername: certificate.current.servername,
  });
  const children = new ChildJobs({ dist, scratch, env, references, upload, log });
  const jobs = pod ? routeJobs({ job: pod.jobs, controller: children }) : children;
  const { defaultReadAccess, maxJobs, limits } = flags;
  const url = flags.url ?? (pod ? serviceUrl(flags) : ownUrl);
  const onMirrorChange = (name: string): void => controller.reconcile(name);
  const feeding = feedOlm({ flags, cluster, ports, url, metrics, onMirrorChange });
  const { adapter, installation } = feeding;
  // catalogd pulls a mirror's image from our own Service, whatever address readers are given.
  const registry = adapter && new URL(serviceUrl(flags)).host;
  const service = createService({
    mirroredRefs: adapter && ((catalog) => adapter.mirroredRefs(catalog)),
    readCatalogSource: installation?.readCatalogSource,
    store,
    catalogs,
    jobs,
    access,
    peers: pod?.peers,
    readDefaults() {
      const { pullSecrets, credentialHelpers } = references.install();
      return { access: defaultReadAccess, hasLogins: pullSecrets.length + Object.keys(credentialHelpers).length > 0 };
    },
    limits,
    metrics,
    log,
  });

  const controller = new Controller({
    catalogs,
    references,
    jobs,
    revisions: service.revisions,
    bundles: service.bundles,
    sources: createSources(),
    installation,
    checksNames: flags.checkedNames,
    address: () => ({ url, registry, caBundle: certificate.current.ca }),
    mirrorStateOf: feeding.stateOf,
    maxJobs,
    env,
    scratch,
    metrics,
    now: Date.now,
    log,
  });
  certificate.onChange(() => {
    service.setCertificate(certificate.current);
    controller.reconcileAll();
  });

  try {
    await service.listen({ ...flags.listen, tls: certificate.current });
    await Promise.race([ports.synced, aborted(stop)]);
    if (flags.olmV0 !== undefined) await service.listenForGrpc({ ...flags.grpcListen, catalogs: "withCatalogSource" });
    onReady();
    log.info({ url, version: VERSION, commit: COMMIT }, "serving");
    // With the pod's UID, a container that crashed takes its own lease back at once.
    const lease = new Lease(cluster, `${flags.podName ?? hostname()}_${pod?.uid ?? randomUUID()}`);
    await lease.campaign((term) => {
      ports.lead(term);
      controller.lead(term);
      feeding.lead(term);
      term.addEventListener("abort", () => void children.removeAll());
    }, stop);
  } finally {
    await service.close();
  }
}

function portsOptions(flags: ControllerFlags): ClusterPortsOptions {
  const { service, namespace, podName, globalPullSecret, tokenFile } = flags;
  const host = `${service}.${namespace}.svc`;
  const published = flags.url ? [new URL(flags.url).hostname] : [];
  const names = [
    host,
    ...published,
    `${host}.cluster.local`,
    `${service}.${namespace}`,
    service,
    "localhost",
    "127.0.0.1",
  ];
  const tls = { names: [...new Set(names)], directory: flags.tlsDir };
  return {
    podName,
    install: installOf(flags),
    globalPullSecret,
    tls,
    serviceUrl: serviceUrl(flags),
    port: flags.listen.port,
    tokenFile,
  };
}

function installOf(flags: ControllerFlags): Install {
  const { caConfigMap, registriesConfigMap, credentialHelper = {} } = flags;
  return {
    pullSecrets: [],
    credentialHelpers: credentialHelper,
    authorities: caConfigMap ? [{ kind: "ConfigMap", name: caConfigMap }] : [],
    registries: registriesConfigMap ? { kind: "ConfigMap", name: registriesConfigMap } : undefined,
    limits: flags.limits,
  };
}

function serviceUrl({ service, namespace }: ControllerFlags): string {
  return `https://${service}.${namespace}.svc`;
}
