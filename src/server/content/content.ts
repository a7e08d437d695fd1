import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Catalog } from "../../api/catalog.ts";
import { REVISION_HEADER } from "../../api/content.ts";
import { conditionOf, keptRevisions, type Revision } from "../../api/status.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Jobs } from "../../ports/jobs.ts";
import { idOf } from "../../store/format/revision-id.ts";
import type { StoredRevision } from "../../store/read/stored-revision.ts";
import type { Store } from "../../store/store.ts";
import type { Authorizer } from "../http/authorization.ts";
import type { Downloads } from "../http/downloads.ts";
import { HttpError } from "../http/http-error.ts";
import type { Validators } from "../http/preconditions.ts";
import { type Answer, sendAnswer } from "../http/representation.ts";
import type { ContentRoute } from "../http/routes.ts";
import type { Copies } from "../replication/copies.ts";
import { findCatalog, VARY_BY_TOKEN } from "./listings.ts";
import { Queries } from "./queries.ts";
import { repairing } from "./repairing.ts";

const DIGEST = /^sha256:[0-9a-f]{64}$/;

/** An SVG may hold scripts, which a browser would run if it were opened as a page. */
export const UNTRUSTED_IMAGE = {
  "x-content-type-options": "nosniff",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
};

interface Parts {
  store: Store;
  copies: Copies;
  downloads: Downloads;
  catalogs: Catalogs;
  jobs: Jobs;
  authorizer: Authorizer;
}

interface Question {
  catalog: Catalog;
  revision: Revision;
  route: ContentRoute;
  parameters: URLSearchParams;
}

/** The routes under a catalog's `api/v1`. They accept only the revisions that its status names. */
export class Content {
  readonly #parts: Parts;
  readonly #queries = new Queries();
  /** Reading and writing dates is slow enough to show in the rate of short answers. */
  readonly #dates = new WeakMap<Catalog["status"], Validators["modified"]>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async send(response: ServerResponse, route: ContentRoute, parameters: URLSearchParams): Promise<void> {
    const { catalogs, authorizer } = this.#parts;
    const catalog = findCatalog(catalogs, route.catalog);
    await authorizer.requireReader(response.req, catalog);
    const revision = route.digest === undefined ? served(catalog) : this.#kept(catalog, route.digest, "the revision");
    const question = { catalog, revision, route, parameters };
    const { downloads, store } = this.#parts;
    await repairing(response, store, async () =>
      sendAnswer(response, await this.#answer(question), this.#headers(question), {
        downloads,
        modified: this.#modifiedOf(question),
      }),
    );
  }

  /** Findings can change with no publish, so they have no date. */
  #modifiedOf({ catalog: { status }, revision, route }: Question): Validators["modified"] {
    if (revision !== status.revision || route.name === "findings") return undefined;
    if (!this.#dates.has(status)) this.#dates.set(status, modifiedAt(status.revision, status.history?.[0]));
    return this.#dates.get(status);
  }

  async #answer({ catalog, revision, route, parameters }: Question): Promise<Answer> {
    const value = (name: string): string => parameters.get(name) ?? "";
    const stored = await this.#open(catalog, revision);
    switch (route.name) {
      case "all":
        return this.#queries.all(stored);
      case "metas":
        return this.#queries.metas(stored, { schema: value("schema"), package: value("package"), name: value("name") });
      case "package":
        return this.#queries.package(stored, route.package ?? "");
      case "icon":
        return this.#queries.icon(stored, route.package ?? "");
      case "packages":
        return this.#queries.packages(stored, { q: value("q"), provides: value("provides") });
      case "graphs":
        return this.#queries.graphs(stored, new Set(parameters.getAll("package")));
      case "images": {
        const since = parameters.has("since") && this.#kept(catalog, value("since"), 'the parameter "since"');
        return this.#queries.images(stored, since ? await this.#open(catalog, since) : undefined);
      }
      case "findings":
        return this.#queries.findings(stored);
      case "diff": {
        const from = this.#kept(catalog, value("from"), 'the parameter "from"');
        return this.#queries.diff(await this.#open(catalog, from), stored);
      }
    }
  }

  #kept(catalog: Catalog, digest: string, what: string): Revision {
    const kept = keptRevisions(catalog.status).find((revision) => revision.digest === digest);
    if (kept) return kept;
    if (!DIGEST.test(digest)) throw new HttpError(400, `${what} must be sha256: followed by 64 hexadecimal digits`);
    // The reader may have seen a newer status than this replica has.
    const { attempt } = catalog.status;
    const newest =
      attempt?.digest ?? this.#parts.jobs.list().find(({ name }) => name === attempt?.job)?.result?.revision.digest;
    if (digest === newest) throw new HttpError(503, `revision ${digest} is not published yet; try again`);
    throw gone(catalog, digest);
  }

  async #open(catalog: Catalog, revision: Revision): Promise<StoredRevision> {
    const stored = await this.#parts.copies.open(idOf(catalog, revision));
    if (stored) return stored;
    if (revision !== catalog.status.revision && revision !== catalog.status.proposed)
      throw gone(catalog, revision.digest);
    throw new HttpError(503, `revision ${revision.digest} of catalog "${catalog.metadata.name}" is being restored`);
  }

  #headers({ catalog, revision, route }: Question): OutgoingHttpHeaders {
    const isProtected = this.#parts.authorizer.protects(catalog);
    // Findings name files, which the digest does not cover.
    const isFixed = route.digest !== undefined && route.name !== "findings";
    return {
      [REVISION_HEADER]: revision.digest,
      "cache-control": `${isProtected ? "private" : "public"}, ${isFixed ? "max-age=31536000, immutable" : "no-cache"}`,
      vary: isProtected ? VARY_BY_TOKEN : "Accept-Encoding",
      ...(route.name === "icon" && UNTRUSTED_IMAGE),
    };
  }
}

function served({ metadata, status }: Catalog): Revision {
  if (status.revision) return status.revision;
  const cause = conditionOf(status, "Ready")?.message;
  throw new HttpError(503, `catalog "${metadata.name}" has nothing to serve yet${cause ? `: ${cause}` : ""}`);
}

function gone({ metadata }: Catalog, digest: string): HttpError {
  return new HttpError(
    410,
    `catalog "${metadata.name}" does not keep revision ${digest}; its status names those it does`,
  );
}

function modifiedAt(
  { publishedAt }: { publishedAt: string },
  before?: { publishedAt: string },
): Validators["modified"] {
  const ms = wholeSeconds(publishedAt);
  const ambiguous = before !== undefined && wholeSeconds(before.publishedAt) >= ms;
  return { ms, text: new Date(ms).toUTCString(), ambiguous };
}

function wholeSeconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000) * 1000;
}
