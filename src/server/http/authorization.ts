import type { IncomingMessage } from "node:http";
import type { Logger } from "pino";
import { type Catalog, TOKEN_AUDIENCE } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import { isProtected, type ReadDefaults } from "../../api/read-access.ts";
import type { Access, Permission } from "../../ports/access.ts";
import { HttpError } from "./http-error.ts";

/**
 * The API server's service proxy strips Authorization, so a token may come in a header of its own.
 * Registry clients send it as the password of Basic authentication.
 */
export function tokenOf({ headers }: IncomingMessage): string | undefined {
  const own = headers["x-catalog-token"];
  if (typeof own === "string" && own !== "") return own.replace(/^Bearer +/i, "");
  const [, scheme = "", value] = /^(Bearer|Basic) +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  if (!value || scheme.toLowerCase() === "bearer") return value;
  return /:(\S+)$/.exec(Buffer.from(value, "base64").toString())?.[1];
}

/** Decides who may read. Whenever it cannot tell, it refuses. */
export class Authorizer {
  readonly #access: Access | undefined;
  readonly #readDefaults: () => ReadDefaults;
  readonly #log: Logger;

  constructor(options: { access?: Access; readDefaults: () => ReadDefaults; log: Logger }) {
    this.#access = options.access;
    this.#readDefaults = options.readDefaults;
    this.#log = options.log;
  }

  protects(catalog: Catalog): boolean {
    return isProtected(catalog, this.#readDefaults());
  }

  async mayRead(request: IncomingMessage, catalog: Catalog): Promise<boolean> {
    return !this.protects(catalog) || (await this.#readPermission(request, catalog)) === "allowed";
  }

  async requireReader(request: IncomingMessage, catalog: Catalog): Promise<void> {
    if (this.protects(catalog)) await this.#requirePermission(request, catalog);
  }

  /** Wherever tokens can be checked, it takes one even for an open catalog. */
  async requireKnownReader(request: IncomingMessage, catalog: Catalog): Promise<void> {
    if (this.protects(catalog) || !this.#access) return this.requireReader(request, catalog);
    return this.requireToken(request, catalog.metadata.name);
  }

  async requireToken(request: IncomingMessage, name: string): Promise<void> {
    const permission = await this.#permission(request, (access, token) => access.mayRead(token, name));
    if (permission === "allowed") return;
    throw new HttpError(
      permission === "forbidden" ? 403 : 401,
      "this route needs a token that may get catalogs/content",
    );
  }

  async #requirePermission(request: IncomingMessage, catalog: Catalog): Promise<void> {
    const permission = await this.#readPermission(request, catalog);
    if (permission === "allowed") return;
    const subject = `catalog "${catalog.metadata.name}" is protected`;
    if (permission === "unauthenticated") {
      const why =
        (catalog.spec.readAccess ?? this.#readDefaults().access) ? "" : ", since it was fetched with credentials";
      const fix = `bind a service account to the ClusterRole catalog-unpacker-reader and send its bearer token for the audience ${TOKEN_AUDIENCE}, as "kubectl create token ACCOUNT --audience ${TOKEN_AUDIENCE}" prints it; or set the Catalog's spec.readAccess to Open`;
      throw new HttpError(401, `${subject}${why}; ${fix}`);
    }
    const fix = this.#access
      ? "the token's owner needs the right to get catalogs/content for it"
      : "no token can be checked without a cluster, so set its readAccess to Open";
    throw new HttpError(403, `${subject}; ${fix}`);
  }

  async requireReplica(request: IncomingMessage): Promise<void> {
    const permission = await this.#permission(request, (access, token) => access.isReplica(token));
    if (permission !== "allowed")
      throw new HttpError(permission === "forbidden" ? 403 : 401, "this route is for replicas only");
  }

  #readPermission(request: IncomingMessage, catalog: Catalog): Promise<Permission> {
    return this.#permission(request, (access, token) => access.mayRead(token, catalog.metadata.name));
  }

  async #permission(
    request: IncomingMessage,
    ask: (access: Access, token: string) => Promise<Permission>,
  ): Promise<Permission> {
    if (!this.#access) return "forbidden";
    const token = tokenOf(request);
    if (!token) return "unauthenticated";
    try {
      return await ask(this.#access, token);
    } catch (error) {
      this.#log.warn({ cause: messageOf(error) }, "cannot check a token");
      throw new HttpError(503, "the token cannot be checked for now; try again");
    }
  }
}
