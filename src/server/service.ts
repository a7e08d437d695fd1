import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Catalog } from "../api/catalog.ts";
import type { ReadDefaults } from "../api/read-access.ts";
import type { Limits } from "../fbc/limits.ts";
import type { Access } from "../ports/access.ts";
import type { Bundles } from "../ports/bundles.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import type { Jobs } from "../ports/jobs.ts";
import type { Peers } from "../ports/peers.ts";
import type { Revisions } from "../ports/revisions.ts";
import type { Store } from "../store/store.ts";
import { Content } from "./content/content.ts";
import type { GrpcAddress, GrpcListener } from "./grpc/listener.ts";
import { type HandlerParts, handleRequest } from "./handler.ts";
import { Authorizer } from "./http/authorization.ts";
import { type DownloadLimits, Downloads } from "./http/downloads.ts";
import { type Address, bind, type Certificate, Listener } from "./http/listener.ts";
import { registerMetrics } from "./metrics.ts";
import { Copies } from "./replication/copies.ts";
import { SharedBundles } from "./replication/shared-bundles.ts";
import { Upkeep } from "./replication/upkeep.ts";

export interface ServiceOptions {
  store: Store;
  catalogs: Catalogs;
  jobs: Jobs;
  /** Without it, nobody may read a protected catalog. */
  access?: Access;
  peers?: Peers;
  /** The image refs that a Catalog's mirror names, which stay pullable. Undefined while that cannot be told. */
  mirroredRefs?: (catalog: Catalog) => string[] | undefined;
  readCatalogSource?: HandlerParts["readCatalogSource"];
  readDefaults: () => ReadDefaults;
  limits: Limits;
  metrics: Registry;
  log: Logger;
  /** Whether to answer /healthz, /readyz and /metrics on the content's port. */
  probes?: boolean;
  /** Answers under /ui. */
  page?: HandlerParts["page"];
  /** How long a revision stays after the last status or Job has stopped naming it. */
  sweepGraceMs?: number;
  /** How often each revision is read again to find damage. */
  scrubMs?: number;
  /** How long a reader or an uploader may make no progress. */
  idleTimeoutMs?: number;
  downloadLimits?: DownloadLimits;
  /** How long another replica may be silent. */
  peerTimeoutMs?: number;
  /** How long `close` waits for readers. */
  drainMs?: number;
}

export interface Service {
  revisions: Revisions;
  bundles: Bundles;
  listen(address: Address & { tls?: Certificate }): Promise<{ port: number }>;
  listenForGrpc(address: GrpcAddress): Promise<{ port: number }>;
  /** Applies to new connections. */
  setCertificate(certificate: Certificate): void;
  close(): Promise<void>;
}

/** Everything that a replica does whether or not it leads: serve, accept uploads and look after its store. */
export function createService(options: ServiceOptions): Service {
  const { store, catalogs, metrics, log } = options;
  const { sweepGraceMs = 30_000, scrubMs = 6 * 3600_000 } = options;
  const { idleTimeoutMs = 60_000, peerTimeoutMs = 8000, drainMs = 20_000 } = options;
  const listeners: Listener[] = [];
  const grpcListeners: GrpcListener[] = [];
  let closing: Promise<void> | undefined;

  const authorizer = new Authorizer(options);
  const copies = new Copies({ ...options, peerTimeoutMs });
  const upkeep = new Upkeep({ ...options, copies, sweepGraceMs, scrubMs });
  const bundles = new SharedBundles({ ...options, peerTimeoutMs });
  const downloads = new Downloads(options.downloadLimits);
  const parts: HandlerParts = {
    ...options,
    downloads,
    authorizer,
    copies,
    bundles,
    peerTimeoutMs,
    content: new Content({ ...options, downloads, authorizer, copies }),
    probes: options.probes ? { metrics, ready: () => catalogs.synced() && !closing } : undefined,
    record: registerMetrics(metrics, store),
  };

  async function close(): Promise<void> {
    const stopped = upkeep.stop();
    await Promise.all([...listeners, ...grpcListeners].map((listener) => listener.close(drainMs)));
    await Promise.all([copies.close(), stopped]);
    await store.settled();
  }

  return {
    revisions: copies,
    bundles,
    async listen(address) {
      const listener = new Listener((response) => void handleRequest(response, parts), { ...address, idleTimeoutMs });
      const port = await bind(listener.server, address);
      listener.server.on("error", (error) => log.error({ cause: error.message }, "cannot accept a connection"));
      listeners.push(listener);
      return { port };
    },
    async listenForGrpc(address) {
      const listener = await (await import("./grpc/listener.ts")).listenForGrpc(address, parts);
      grpcListeners.push(listener);
      return { port: listener.port };
    },
    setCertificate(certificate) {
      for (const listener of listeners) listener.setCertificate(certificate);
    },
    close: () => (closing ??= close()),
  };
}
