import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import type { EditResult, PageState } from "../../api/page.ts";
import { keptRevisions } from "../../api/status.ts";
import { impactSummary } from "../../api/impact-summary.ts";
import { apply, awaitOutcome, type Catalogs, type Decide } from "../../edit/apply.ts";
import { signed } from "../../edit/decision.ts";
import { changeAsShown } from "../../edit/shown.ts";
import { type Account, accountOf, accountOfListings } from "../../guard/account.ts";
import type { Survey } from "../../guard/survey.ts";
import { parseJson, readAtMost } from "../../http/body.ts";
import { ApiError } from "../../kube/client/api.ts";
import type { Impact } from "../../plan/impact.ts";
import { UNTRUSTED_IMAGE } from "../../server/content/content.ts";
import { HttpError } from "../../server/http/http-error.ts";
import type { ContentRoute } from "../../server/http/routes.ts";
import { installationOf, moveIn } from "../../server/page/installation.ts";
import type { BundleFlags } from "../flags/bundles.ts";
import type { ServiceAccount } from "../flags/remote.ts";
import type { Cluster } from "../remote/cluster.ts";
import { clusterReader, howToRead, READER_OPTIONS, type Reader } from "../remote/reader.ts";
import { assess, surveyOf } from "../remote/survey.ts";

const MAX_EDIT_BYTES = 32 * 1024;
const EDIT_TIMEOUT = "2m";
const RIGHTS_KEPT = { ttl: 30_000, max: 10_000 };
const PASSED_HEADERS = ["content-type", "content-encoding", "retry-after", "x-catalog-revision"];

const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
const pageEdit = z.object({
  catalog: z.string().regex(/^[a-z0-9][-.a-z0-9]*$/),
  action: z.enum(["approve", "rollback", "unpin"]),
  from: digest.optional(),
  to: digest.optional(),
  reason: z.string().max(1000).optional(),
  skipWindows: z.boolean().optional(),
  accepted: impactSummary.optional(),
});

export interface BackendOptions extends BundleFlags {
  cluster: Cluster;
  serviceAccount?: ServiceAccount;
}

/** What the page asks of the cluster. */
export class ClusterBackend {
  readonly #cluster: Cluster;
  readonly #serviceAccount: ServiceAccount | undefined;
  readonly #flags: BundleFlags;
  readonly #mayEdit = new LRUCache<string, boolean>({
    ...RIGHTS_KEPT,
    fetchMethod: (name) => this.#cluster.mayPatch(name),
  });
  #catalogs: Catalog[] = [];
  #account: Account = { kind: "absent" };

  constructor({ cluster, serviceAccount, bundles, bundleDir }: BackendOptions) {
    this.#flags = { bundles, bundleDir };
    this.#cluster = cluster;
    this.#serviceAccount = serviceAccount;
  }

  async state(): Promise<PageState> {
    const catalogs = await this.#cluster.list();
    this.#catalogs = catalogs;
    const account = accountOf(catalogs, await this.#cluster.olmObjects(catalogs));
    this.#account = account;
    const names = catalogs.map(({ metadata }) => metadata.name);
    const rights = await Promise.all(names.map((name) => this.#mayEdit.fetch(name)));
    return { editable: names.filter((_, index) => rights[index]), catalogs, installation: installationOf(account) };
  }

  /** As of the last state, which is what the page shows. */
  async survey(): Promise<Survey> {
    return surveyOf(await this.#reader(), this.#account.kind === "known" ? this.#account : accountOfListings([], []));
  }

  async impact(parameters: URLSearchParams): Promise<Impact | null> {
    const [name, move] = moveIn(parameters);
    const reader = await this.#reader();
    return (await assess(reader, await reader.get(name), move, this.#flags)) ?? null;
  }

  async #reader(): Promise<Reader> {
    const [cluster, account] = [this.#cluster, this.#serviceAccount];
    return clusterReader(cluster, account && { ...READER_OPTIONS, token: await cluster.mintToken(account) });
  }

  /** 409 says that nothing was changed, and 504 that nobody can tell. */
  async edit(request: IncomingMessage): Promise<EditResult> {
    const edit = parseJson(pageEdit, (await readAtMost(request, MAX_EDIT_BYTES)) ?? Buffer.alloc(0));
    if (!edit || (edit.action !== "unpin" && !edit.to))
      throw new HttpError(400, "an edit must name its Catalog and digests");
    const cluster = this.#cluster;
    const { reason, skipWindows, accepted } = edit;
    const catalogs: Catalogs = {
      get: (name) => cluster.get(name),
      patch: (catalog, patch) => cluster.patch(catalog, patch).catch(doubtUnlessRefused),
    };
    const applied = await Promise.all([cluster.user(), cluster.get(edit.catalog)])
      .then(([user, read]) => {
        const signature = { user, at: new Date().toISOString(), reason, skipWindows, accepted };
        const decide: Decide = (catalog) => signed(changeAsShown(catalog, edit), signature);
        return apply(catalogs, read, decide);
      })
      .catch((error: unknown) => {
        throw error instanceof HttpError ? error : new HttpError(409, messageOf(error));
      });
    return awaitOutcome(cluster, applied, { timeout: EDIT_TIMEOUT }).then(
      () => ({}),
      (error: unknown) => ({ problem: messageOf(error) }),
    );
  }

  /** The path is put together anew from a known Catalog and revision, so it can lead nowhere else on the API server. */
  async passOn(response: ServerResponse, route: ContentRoute, parameters: URLSearchParams): Promise<void> {
    const { status } = this.#catalogs.find(({ metadata }) => metadata.name === route.catalog) ?? {};
    const revision = status && keptRevisions(status).find((each) => each.digest === route.digest);
    if (!revision) throw new HttpError(410, `catalog "${route.catalog}" does not keep that revision`);
    if (/^\.*$|\//.test(route.package ?? "any")) throw new HttpError(404, "no package has that name");
    const query = route.name === "icon" ? `packages/${encodeURIComponent(route.package ?? "")}/icon` : route.name;
    const { url, send } = this.#cluster.proxyTo(revision.url);
    const target = new URL(
      `${url}/catalogs/${route.catalog}/revisions/${revision.digest}/api/v1/${query}?${parameters.toString()}`,
    );
    const ask = (token?: string): ReturnType<typeof send> =>
      send({ url: target, headers: { "accept-encoding": "gzip", ...(token && { "x-catalog-token": token }) } });
    let reply = await ask();
    if (reply.statusCode === 401) {
      await text(reply);
      const token = await this.#cluster.contentToken(revision, this.#serviceAccount).catch((cause: unknown) => {
        throw new HttpError(401, `catalog "${route.catalog}" is protected; ${howToRead(cause)}`);
      });
      reply = await ask(token);
    }
    const headers = PASSED_HEADERS.flatMap((name) => (reply.headers[name] ? [[name, reply.headers[name]]] : []));
    const caching = { "cache-control": reply.statusCode === 200 ? "private, max-age=600" : "no-store" };
    response.writeHead(reply.statusCode ?? 502, { ...Object.fromEntries(headers), ...caching, ...UNTRUSTED_IMAGE });
    await pipeline(reply, response);
  }
}

function doubtUnlessRefused(error: unknown): never {
  throw error instanceof ApiError && error.status < 500 ? error : new HttpError(504, messageOf(error));
}
