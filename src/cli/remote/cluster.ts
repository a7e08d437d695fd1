import type {
  AuthenticationV1TokenRequest,
  V1ConfigMap,
  V1SelfSubjectAccessReview,
  V1SelfSubjectReview,
} from "@kubernetes/client-node";
import type * as z from "zod";
import { type Catalog, CATALOGS_PATH, GROUP, TOKEN_AUDIENCE } from "../../api/catalog.ts";
import { codeOf, messageOf } from "../../api/failure.ts";
import { CONTENT_ACCOUNT } from "../../api/read-access.ts";
import { keptRevisions, type Revision } from "../../api/status.ts";
import type { Surroundings } from "../../bundle/inspect/ports.ts";
import { CatalogError, Connection } from "../../client/connection.ts";
import type { Send } from "../../client/send.ts";
import { graphsOfCatalogd } from "../../fbc/graph/catalogd-graphs.ts";
import type { PackageGraph } from "../../fbc/graph/graph.ts";
import type { OlmObjects } from "../../guard/account.ts";
import type { Memory } from "../../guard/memory.ts";
import { type ClusterCatalogObject, mayReachV1 } from "../../guard/offers.ts";
import type { V0Cluster } from "../../guard/v0/account.ts";
import type { CatalogSource } from "../../guard/v0/catalog-source.ts";
import { NOT_COPIED, V0_PATHS } from "../../kube/adapters/olm-v0-paths.ts";
import { csvObject, groupObject, subscriptionObject } from "../../plan/v0/objects.ts";
import { decodeMemory, MEMORY_CONFIG_MAP } from "../../kube/adapters/memory.ts";
import { clusterSurroundings } from "../../kube/adapters/surroundings.ts";
import { ApiError, ignoring, KubeApi } from "../../kube/client/api.ts";
import { UsageError } from "../usage-error.ts";
import type { ClusterFlags, ServiceAccount } from "../flags/remote.ts";

/** The shortest that the API server grants. */
const TOKEN_SECONDS = 600;
const OLM_PATH = "/apis/olm.operatorframework.io/v1";
const CATALOGD_RETRY_MS = 3000;
const CATALOGD_TIMEOUT_MS = 300_000;
const SERVICE_URL = /^https:\/\/([a-z0-9-]+\.[a-z0-9-]+\.svc)[/.:]/;
const DEFAULT_SERVICE_HOST = "catalog-unpacker.catalog-system.svc";

/** A cluster as a person's kubeconfig reaches it. Import it lazily: the Kubernetes library is slow to load. */
export class Cluster {
  readonly #api: KubeApi;
  #token: { value: string | undefined; at: number } | undefined;

  constructor(flags: ClusterFlags) {
    try {
      this.#api = new KubeApi(flags);
    } catch (cause) {
      // A parser's further lines quote the file, which holds credentials.
      throw new UsageError(`cannot use the kubeconfig: ${messageOf(cause).split("\n")[0]}`);
    }
  }

  async list(): Promise<Catalog[]> {
    const list = await this.catalogs();
    if (!list) throw new Error("this cluster has no Catalog resource; install catalog-unpacker or pass --context");
    return list;
  }

  /** The name by which the API server knows the caller. Undefined before Kubernetes 1.28. */
  async user(): Promise<string | undefined> {
    const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
    const review = await this.#api
      .create<V1SelfSubjectReview>(path, {})
      .catch(ignoring("NotFound", "Forbidden"))
      .catch(explain);
    return review?.status?.userInfo?.username;
  }

  async mayPatch(name: string): Promise<boolean> {
    const spec = { resourceAttributes: { group: GROUP, resource: "catalogs", name, verb: "patch" } };
    const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
    return (await this.#api.create<V1SelfSubjectAccessReview>(path, { spec }).catch(explain)).status?.allowed ?? false;
  }

  surroundings(): Surroundings {
    return clusterSurroundings(this.#api);
  }

  catalogs(): Promise<Catalog[] | undefined> {
    return this.#items(CATALOGS_PATH);
  }

  clusterCatalogs(): Promise<ClusterCatalogObject[] | undefined> {
    return this.#items(`${OLM_PATH}/clustercatalogs`);
  }

  /** The Catalogs tell where the controller runs. OLM v0's objects take more rights, so they are read only where it is fed. */
  async olmObjects(catalogs: Catalog[], { withInstalled = true, withV0 = false } = {}): Promise<OlmObjects> {
    try {
      const isFed = catalogs.some(({ spec }) => spec.catalogSource);
      const isMirrored = catalogs.some(mayReachV1);
      const optional = (isNeeded: boolean) => (error: unknown) =>
        isNeeded ? Promise.reject(error) : ignoring("Forbidden")(error);
      const [extensions, clusterCatalogs, v0] = await Promise.all([
        withInstalled ? this.#items(`${OLM_PATH}/clusterextensions`).catch(optional(isMirrored || !isFed)) : [],
        this.clusterCatalogs().catch(optional(isMirrored || !isFed)),
        isFed || withV0 ? this.#v0(catalogs, withInstalled).catch(optional(isFed)) : undefined,
      ]);
      if (!extensions) return v0 ? { kind: "listed", memory: {}, v0 } : { kind: "absent" };
      return {
        kind: "listed",
        extensions,
        clusterCatalogs,
        v0,
        memory: extensions.length > 0 ? await this.#memory(catalogs) : {},
      };
    } catch (error) {
      return { kind: "unreadable", why: messageOf(error) };
    }
  }

  async #v0(catalogs: Catalog[], withInstalled: boolean): Promise<V0Cluster | undefined> {
    const read = async <T>(path: string, schema: z.ZodType<T>): Promise<T[]> =>
      ((withInstalled && (await this.#items(path))) || []).flatMap((object) => schema.safeParse(object).data ?? []);
    const [sources, subscriptions, csvs, groups] = await Promise.all([
      this.#items<CatalogSource>(V0_PATHS.sources),
      read(V0_PATHS.subscriptions, subscriptionObject),
      read(`${V0_PATHS.csvs}?${new URLSearchParams(NOT_COPIED).toString()}`, csvObject),
      read(V0_PATHS.groups, groupObject),
    ]);
    const byDefault = catalogs.find(({ spec, status }) => !spec.catalogSource?.namespace && status.catalogSource);
    const globalNamespace = byDefault?.status.catalogSource?.split("/")[0];
    return sources && { sources, subscriptions, csvs, groups, globalNamespace };
  }

  async #memory(catalogs: Catalog[]): Promise<Memory> {
    const [revision] = catalogs.flatMap(({ status }) => keptRevisions(status));
    if (!revision) return {};
    const namespace = namespaceOf(revision);
    const path = `/api/v1/namespaces/${namespace}/configmaps/${MEMORY_CONFIG_MAP}`;
    return decodeMemory(await this.#api.get<V1ConfigMap>(path).catch(ignoring("NotFound")));
  }

  /** Reads from the catalogd behind a ClusterCatalog's `status.urls.base`. */
  async graphsAt(base: string, packages: ReadonlySet<string>): Promise<PackageGraph[]> {
    if (!SERVICE_URL.test(base)) throw new Error(`its URL, ${base}, is not that of a Service in the cluster`);
    const { send } = this.proxyTo(base);
    const connection = new Connection({ url: base, send, retryMs: CATALOGD_RETRY_MS });
    const signal = AbortSignal.timeout(CATALOGD_TIMEOUT_MS);
    return graphsOfCatalogd(async (path) => {
      try {
        return (await connection.get(path, signal)).body as AsyncIterable<Buffer>;
      } catch (error) {
        if (error instanceof CatalogError && error.status === 404) return undefined;
        throw error;
      }
    }, packages);
  }

  /** Undefined where the cluster has no such resource. */
  async #items<T>(path: string): Promise<T[] | undefined> {
    return (await this.#api.get<{ items: T[] }>(path).catch(ignoring("NotFound")).catch(explain))?.items;
  }

  async get(name: string): Promise<Catalog> {
    const catalog = await this.#api.get<Catalog>(`${CATALOGS_PATH}/${name}`).catch(ignoring("NotFound")).catch(explain);
    if (!catalog) throw new Error(`there is no catalog "${name}"; "kubectl catalog list" names them`);
    return catalog;
  }

  /** Gives undefined, having changed nothing, when the Catalog is no longer as it was read. */
  patch({ metadata: { name, resourceVersion } }: Catalog, patch: { metadata?: object }): Promise<Catalog | undefined> {
    const conditional = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
    return this.#api.merge<Catalog>(`${CATALOGS_PATH}/${name}`, conditional).catch(ignoring("Conflict")).catch(explain);
  }

  async mintToken({ namespace = this.#api.namespace, name }: ServiceAccount): Promise<string | undefined> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    const spec = { audiences: [TOKEN_AUDIENCE], expirationSeconds: TOKEN_SECONDS };
    try {
      return (await this.#api.create<AuthenticationV1TokenRequest>(path, { spec })).status?.token;
    } catch (cause) {
      throw new Error(`cannot get a token for service account ${namespace}/${name}: ${messageOf(cause)}`, { cause });
    }
  }

  /** A token that may read any catalog, which the shipped roles may get. The API server's proxy tells nobody who calls. */
  async contentToken(revision: Revision, account?: ServiceAccount): Promise<string | undefined> {
    if (!this.#token || Date.now() - this.#token.at > (TOKEN_SECONDS * 1000) / 2) {
      const value = await this.mintToken(account ?? { namespace: namespaceOf(revision), name: CONTENT_ACCOUNT });
      this.#token = { value, at: Date.now() };
    }
    return this.#token.value;
  }

  /** How a client reaches, through the API server, the Service behind a URL in a status. */
  proxyTo(statusUrl: string | undefined): { url: string; send: Send } {
    const { host, path } = serviceOf(statusUrl);
    const send: Send = ({ url, headers, signal }) =>
      this.#api.open(path + url.pathname + url.search, { headers, signal });
    return { url: `https://${host}`, send };
  }
}

/** An install that publishes another address than its Service's is looked for where the manifests put it. */
export function serviceOf(statusUrl: string | undefined): { host: string; path: string } {
  const host = SERVICE_URL.exec(statusUrl ?? "")?.[1] ?? DEFAULT_SERVICE_HOST;
  const [name, namespace] = host.split(".");
  return { host, path: `/api/v1/namespaces/${namespace}/services/https:${name}:443/proxy` };
}

/** The controller's. An image's host is its own Service, whatever address readers are given. */
function namespaceOf({ image, url }: Revision): string | undefined {
  return serviceOf(image ? `https://${image}` : url).host.split(".")[1];
}

function explain(cause: unknown): never {
  if (cause instanceof ApiError && cause.status !== 401) throw cause;
  const why = messageOf(cause) || codeOf(cause);
  throw new Error(`cannot use the cluster: ${why}; check the kubeconfig, or pass --kubeconfig or --context`, { cause });
}
