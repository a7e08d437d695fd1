import { once } from "node:events";
import type { Socket } from "node:net";

import { Server, ServerCredentials, type ServerDuplexStream, type ServerWritableStream, status } from "@grpc/grpc-js";
import type { Logger } from "pino";
import type { Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import { decode, encode, PROTOCOL, SERVICES } from "../../grpc/messages.ts";
import { InvalidArgument, METHODS, type Request } from "../../grpc/methods.ts";
import { REFLECTION_PATHS, reflect } from "../../grpc/reflection.ts";
import { NotFound, type Snapshot } from "../../grpc/snapshot.ts";
import { Turns } from "../../runtime/turns.ts";
import { type Snapshots, Unavailable } from "./snapshots.ts";

/** OLM makes the calls of one snapshot back to back, so after this long it is between two. */
const QUIET_MS = 1000;
/** It gives a snapshot up after this long. */
const LONGEST_SNAPSHOT_MS = 60_000;
const MAX_REQUEST_BYTES = 64 * 1024;
const KEEPALIVE_MS = 60_000;

export interface ConnectionParts {
  /** Throws where the authority leads to no Catalog that may be read. */
  catalogAt(authority: string): Catalog;
  snapshots: Snapshots;
  log: Logger;
}

type Call = ServerWritableStream<Buffer, Buffer>;

const same = (bytes: Buffer): Buffer => bytes;

/**
 * One client's connection. It answers from the revisions that it began with, so that no snapshot mixes two, and is
 * sent away when one is replaced: OLM reads a catalog anew when it has connected anew, and otherwise every half hour.
 */
export class Connection {
  readonly closed: Promise<unknown>;
  readonly #socket: Socket;
  readonly #parts: ConnectionParts;
  readonly #server = new Server({
    "grpc.enable_channelz": 0,
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.keepalive_time_ms": KEEPALIVE_MS,
  });
  readonly #pinned = new Map<string, { terms: string; snapshot: Promise<Snapshot> }>();
  /** packageserver asks for every head at once, and a head may take megabytes. */
  readonly #bulky = new Turns();
  #calls = 0;
  #leaveBy: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(socket: Socket, parts: ConnectionParts) {
    this.#socket = socket;
    this.#parts = parts;
    this.closed = new Promise((resolve) => socket.once("close", resolve)).then(() => this.cut());
    for (const service of SERVICES) {
      for (const { name, requestType, responseType } of PROTOCOL.lookupService(service).methodsArray) {
        const handle = (call: Call): void => void this.#handle(call, name, requestType, responseType);
        // On the wire one reply is a stream of one, and only a stream tells when it has been sent.
        this.#server.register(`/${service}/${name}`, handle, same, same, "serverStream");
      }
    }
    const reflection = (call: ServerDuplexStream<Buffer, Buffer>): void => void describe(call);
    for (const path of REFLECTION_PATHS) this.#server.register(path, reflection, same, same, "bidi");
    this.#server.createConnectionInjector(ServerCredentials.createInsecure()).injectConnection(socket);
  }

  catalogChanged(name: string, catalog: Catalog | undefined): void {
    const pinned = this.#pinned.get(name);
    if (pinned && pinned.terms !== termsOf(catalog)) this.leave(LONGEST_SNAPSHOT_MS);
  }

  /** Sends GOAWAY once calls are quiet, or else after so long. */
  leave(withinMs: number): void {
    this.#leaveBy = Math.min(this.#leaveBy ?? Number.POSITIVE_INFINITY, performance.now() + withinMs);
    this.#scheduleLeaving();
  }

  cut(): void {
    this.#leaveBy = undefined;
    clearTimeout(this.#timer);
    this.#server.forceShutdown();
    this.#socket.destroy();
  }

  #scheduleLeaving(): void {
    if (this.#leaveBy === undefined) return;
    clearTimeout(this.#timer);
    const left = Math.max(0, this.#leaveBy - performance.now());
    this.#timer = setTimeout(
      () => this.#server.tryShutdown(() => {}),
      this.#calls > 0 ? left : Math.min(left, QUIET_MS),
    );
  }

  async #handle(call: Call, name: string, requestType: string, responseType: string): Promise<void> {
    this.#calls++;
    this.#scheduleLeaving();
    const ended = once(call, "close").catch(() => {});
    const answer = async (): Promise<void> => {
      if (call.cancelled) return;
      try {
        for await (const reply of await this.#replies(call, name, decode<Request>(requestType, call.request))) {
          const hasRoom = call.write(Buffer.isBuffer(reply) ? reply : encode(responseType, reply));
          if (!hasRoom) await Promise.race([once(call, "drain"), ended]);
          if (call.cancelled) return;
        }
        call.end();
      } catch (error) {
        call.emit("error", this.#statusOf(error));
      }
      await ended;
    };
    const isBulky = responseType === "Bundle" && name !== "ListBundles";
    await (isBulky ? this.#bulky.take(answer) : answer());
    this.#calls--;
    this.#scheduleLeaving();
  }

  async #replies(call: Call, name: string, request: Request): Promise<Iterable<object> | AsyncIterable<object>> {
    const method = METHODS[name];
    if (!method) return [{ status: 1 }];
    const catalog = this.#parts.catalogAt(call.getHost());
    const pinned = this.#pinned.get(catalog.metadata.name) ?? {
      terms: termsOf(catalog),
      snapshot: this.#parts.snapshots.of(catalog),
    };
    this.#pinned.set(catalog.metadata.name, pinned);
    const snapshot = await pinned.snapshot.catch((error: unknown) => {
      if (catalog.status.revision) this.leave(LONGEST_SNAPSHOT_MS);
      throw error;
    });
    return method(snapshot, request, call.metadata.get("x-acknowledge-experimental")[0] === "true");
  }

  #statusOf(error: unknown): { code: status; details: string } {
    const details = messageOf(error);
    if (error instanceof NotFound) return { code: status.UNKNOWN, details };
    if (error instanceof InvalidArgument) return { code: status.INVALID_ARGUMENT, details };
    if (error instanceof Unavailable) return { code: status.UNAVAILABLE, details };
    this.#parts.log.error({ cause: details }, "a gRPC call failed");
    return { code: status.INTERNAL, details: "the server failed, and logs why" };
  }
}

async function describe(call: ServerDuplexStream<Buffer, Buffer>): Promise<void> {
  try {
    for await (const request of call.iterator({ destroyOnReturn: false })) {
      if (!call.write(reflect(request))) await once(call, "drain");
    }
    call.end();
  } catch {
    call.emit("error", { code: status.INVALID_ARGUMENT });
  }
}

/** All that OLM's snapshot depends on. */
function termsOf(catalog: Catalog | undefined): string {
  return JSON.stringify([
    catalog?.metadata.uid,
    catalog?.status.revision?.digest,
    catalog?.spec.catalogSource?.priority,
  ]);
}
