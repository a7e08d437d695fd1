import { createServer } from "node:net";

import type { Logger } from "pino";
import type { Catalog } from "../../api/catalog.ts";
import { serviceNameOf } from "../../grpc/address.ts";

import type { Catalogs } from "../../ports/catalogs.ts";
import { firstFew, quote } from "../../runtime/wording.ts";
import type { Store } from "../../store/store.ts";
import type { Authorizer } from "../http/authorization.ts";
import { type Address, bind } from "../http/listener.ts";
import type { Copies } from "../replication/copies.ts";
import { Connection } from "./connection.ts";
import { Snapshots, Unavailable } from "./snapshots.ts";

/** OLM needs two for each catalog. */
const MAX_CONNECTIONS = 1000;

export interface GrpcAddress extends Address {
  /** With `all`, as under `serve`, a Catalog needs no `spec.catalogSource`, and a lone one takes any authority. */
  catalogs: "all" | "withCatalogSource";
}

export interface GrpcListener {
  port: number;
  close(drainMs: number): Promise<void>;
}

interface Parts {
  store: Store;
  copies: Copies;
  catalogs: Catalogs;
  authorizer: Authorizer;
  log: Logger;
}

export async function listenForGrpc(address: GrpcAddress, parts: Parts): Promise<GrpcListener> {
  const { catalogs, authorizer, log } = parts;
  const closed = new AbortController();
  const snapshots = new Snapshots(parts, closed.signal);
  const connections = new Set<Connection>();

  const isOffered = (catalog: Catalog): boolean => address.catalogs === "all" || !!catalog.spec.catalogSource;

  function catalogAt(authority: string): Catalog {
    const offered = catalogs.list().filter(isOffered);
    const host = authority.toLowerCase().replace(/:\d+$/, "");
    const [label] = host.split(".");
    const catalog =
      offered.find(({ metadata: { name } }) => serviceNameOf(name) === label) ??
      offered.find(({ metadata: { name } }) => name === host || name === label) ??
      (address.catalogs === "all" && offered.length === 1 ? offered[0] : undefined);
    if (!catalog) {
      const names = firstFew(
        offered.map(({ metadata }) => quote(metadata.name)),
        10,
      );
      const fix =
        address.catalogs === "all" ? `send one of ${names} as the :authority` : "a Catalog needs spec.catalogSource";
      throw new Unavailable(`${quote(host)} names no catalog; ${fix}`);
    }
    if (!authorizer.protects(catalog)) return catalog;
    throw new Unavailable(
      `catalog "${catalog.metadata.name}" is protected, and gRPC has no token; set its readAccess to Open`,
    );
  }

  function changed(name: string): void {
    const catalog = catalogs.get(name);
    // Until OLM has a snapshot it resolves nothing, so the first call must not wait for one to be read.
    if (catalog?.status.revision && isOffered(catalog)) snapshots.of(catalog).catch(() => {});
    else snapshots.forget(name);
    for (const connection of connections) connection.catalogChanged(name, catalog);
  }

  const server = createServer({ noDelay: true }, (socket) => {
    const connection = new Connection(socket, { catalogAt, snapshots, log });
    connections.add(connection);
    void connection.closed.then(() => connections.delete(connection));
  });
  server.maxConnections = MAX_CONNECTIONS;
  const port = await bind(server, address);
  server.on("error", (error) => log.error({ cause: error.message }, "cannot accept a gRPC connection"));
  catalogs.onChange(changed);
  for (const { metadata } of catalogs.list()) changed(metadata.name);

  return {
    port,
    async close(drainMs) {
      server.close();
      for (const connection of connections) connection.leave(drainMs / 2);
      const timer = setTimeout(() => connections.forEach((connection) => connection.cut()), drainMs);
      await Promise.all([...connections].map((connection) => connection.closed));
      clearTimeout(timer);
      closed.abort();
    },
  };
}
