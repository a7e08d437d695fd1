import { readFile } from "node:fs/promises";
import { type CatalogListing, listingOf } from "../../api/content.ts";
import { codeOf, messageOf } from "../../api/failure.ts";
import { keptRevisions } from "../../api/status.ts";
import { jsonOf } from "../../client/bodies.ts";
import { Connection } from "../../client/connection.ts";
import { CatalogClient, CatalogError, type ClientOptions } from "../../client/index.ts";
import { UsageError } from "../usage-error.ts";
import type { Cluster } from "./cluster.ts";
import type { ClusterFlags, ReaderFlags } from "../flags/remote.ts";

/** Long enough for a replica to catch up with a status, short enough for someone who is waiting. */
const RETRY_MS = 3000;
export const READER_OPTIONS: SharedOptions = { tokenHeader: "X-Catalog-Token", retryMs: RETRY_MS };

/** Where the reading commands get statuses and content. */
export interface Reader {
  /** Absent with `--server`. */
  cluster?: Cluster;
  list(): Promise<CatalogListing[]>;
  get(name: string): Promise<CatalogListing>;
  read<T>(listing: CatalogListing, use: (client: CatalogClient) => Promise<T>): Promise<T>;
  /** For a route that the published client does not have. */
  getJson<T>(listing: CatalogListing, path: string): Promise<T>;
}

export type SharedOptions = Omit<ClientOptions, "url">;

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
  const options = { ...READER_OPTIONS, token };
  if (!server) return clusterReader(await openCluster(flags), options);
  return serverReader({ ...options, url: server, ca: caFile === undefined ? undefined : await readCa(caFile) });
}

/** Statuses come from the Catalogs themselves, so they can be read while the service is down. */
export function clusterReader(cluster: Cluster, options = READER_OPTIONS): Reader {
  async function connected<T>(
    { name, status }: CatalogListing,
    use: (options: ClientOptions) => Promise<T>,
  ): Promise<T> {
    const [revision] = keptRevisions(status);
    const readWith = (token = options.token): Promise<T> =>
      use({ ...options, token, ...cluster.proxyTo(revision?.url) });
    try {
      return await readWith();
    } catch (error) {
      if (!revision || !wantsToken(error, options)) throw error;
      const token = await cluster.contentToken(revision).catch((cause: unknown) => {
        throw new CatalogError(`catalog "${name}" is protected; ${howToRead(cause)}`, { status: 401, cause });
      });
      return readWith(token);
    }
  }
  return {
    cluster,
    list: async () => (await cluster.list()).map(listingOf),
    get: async (name) => listingOf(await cluster.get(name)),
    read: (listing, use) => connected(listing, (each) => use(new CatalogClient(each))),
    getJson: (listing, path) => connected(listing, (each) => getJson(each, path)),
  };
}

async function getJson<T>(options: ClientOptions, path: string): Promise<T> {
  return jsonOf((await new Connection(options).get(path, undefined)).body);
}

function serverReader(options: ClientOptions): Reader {
  const client = new CatalogClient(options);
  return {
    list: () => client.list(),
    get: (name) => client.get(name).catch(explaining(name, options)),
    read: ({ name }, use) => use(client).catch(explaining(name, options)),
    getJson: (_, path) => getJson(options, path),
  };
}

const PASS_ACCOUNT = "pass --service-account [NAMESPACE/]NAME, naming an account that may get catalogs/content for it";

export function howToRead(cause: unknown): string {
  return `get the ClusterRole catalog-unpacker-reader, or ${PASS_ACCOUNT} (${messageOf(cause)})`;
}

function wantsToken(error: unknown, { token }: SharedOptions): boolean {
  return error instanceof CatalogError && error.status === 401 && !token;
}

function explaining(name: string, options: SharedOptions): (error: unknown) => never {
  return (cause) => {
    if (!wantsToken(cause, options)) throw cause;
    throw new CatalogError(`catalog "${name}" is protected; ${PASS_ACCOUNT}`, { status: 401, cause });
  };
}

async function readCa(path: string): Promise<string> {
  const pem = await readFile(path, "utf8").catch((error: unknown) => {
    throw new UsageError(`--ca-file names ${path}, which cannot be read (${codeOf(error)})`);
  });
  if (!pem.includes("-----BEGIN CERTIFICATE-----")) throw new UsageError(`${path} holds no PEM certificate`);
  return pem;
}
