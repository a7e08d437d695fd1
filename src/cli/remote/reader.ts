import { readFile } from "node:fs/promises";
import { type CatalogListing, listingOf } from "../../api/content.ts";
import { codeOf } from "../../api/failure.ts";
import { keptRevisions } from "../../api/status.ts";
import { CatalogClient, CatalogError, type ClientOptions } from "../../client/index.ts";
import { UsageError } from "../usage-error.ts";
import type { Cluster } from "./cluster.ts";
import type { ClusterFlags, ReaderFlags } from "../flags/remote.ts";

/** Long enough for a replica to catch up with a status, short enough for someone who is waiting. */
const RETRY_MS = 3000;
const OPTIONS: SharedOptions = { tokenHeader: "X-Catalog-Token", retryMs: RETRY_MS };

/** Where the reading commands get statuses and content. */
export interface Reader {
  /** Absent with `--server`. */
  cluster?: Cluster;
  list(): Promise<CatalogListing[]>;
  get(name: string): Promise<CatalogListing>;
  read<T>(listing: CatalogListing, use: (client: CatalogClient) => Promise<T>): Promise<T>;
}

type SharedOptions = Omit<ClientOptions, "url">;

export async function openCluster(flags: ClusterFlags): Promise<Cluster> {
  const { Cluster } = await import("./cluster.ts");
  return new Cluster(flags);
}

export async function openReader(flags: ReaderFlags): Promise<Reader> {
  const { server, serviceAccount, caFile } = flags;
  if (caFile !== undefined && !server) throw new UsageError("--ca-file needs --server; the kubeconfig has its own CA");
  if (server && !serviceAccount && (flags.kubeconfig ?? flags.context)) {
    throw new UsageError("--server reads no cluster; leave out either it or --kubeconfig and --context");
  }
  const token = serviceAccount && (await (await openCluster(flags)).mintToken(serviceAccount));
  const options = { ...OPTIONS, token };
  if (!server) return clusterReader(await openCluster(flags), options);
  return serverReader({ ...options, url: server, ca: caFile === undefined ? undefined : await readCa(caFile) });
}

/** Statuses come from the Catalogs themselves, so they can be read while the service is down. */
export function clusterReader(cluster: Cluster, options = OPTIONS): Reader {
  return {
    cluster,
    list: async () => (await cluster.list()).map(listingOf),
    get: async (name) => listingOf(await cluster.get(name)),
    read({ name, status }, use) {
      const client = new CatalogClient({ ...options, ...cluster.proxyTo(keptRevisions(status)[0]?.url) });
      return use(client).catch(explaining(name, options));
    },
  };
}

function serverReader(options: ClientOptions): Reader {
  const client = new CatalogClient(options);
  return {
    list: () => client.list(),
    get: (name) => client.get(name).catch(explaining(name, options)),
    read: ({ name }, use) => use(client).catch(explaining(name, options)),
  };
}

function explaining(name: string, { token }: SharedOptions): (error: unknown) => never {
  return (cause) => {
    if (!(cause instanceof CatalogError) || cause.status !== 401 || token) throw cause;
    const fix = "pass --service-account [NAMESPACE/]NAME, naming an account that may get catalogs/content for it";
    throw new CatalogError(`catalog "${name}" is protected; ${fix}`, { status: cause.status, cause });
  };
}

async function readCa(path: string): Promise<string> {
  const pem = await readFile(path, "utf8").catch((error: unknown) => {
    throw new UsageError(`--ca-file names ${path}, which cannot be read (${codeOf(error)})`);
  });
  if (!pem.includes("-----BEGIN CERTIFICATE-----")) throw new UsageError(`${path} holds no PEM certificate`);
  return pem;
}
