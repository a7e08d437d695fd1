import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_CIPHERS } from "node:tls";
import { codeOf, Failure, messageOf } from "../../api/failure.ts";

export interface Certificate {
  cert: string;
  key: string;
}

export interface Address {
  host?: string;
  port: number;
}

const SERVER_OPTIONS = {
  // Node's default would cut any upload at five minutes.
  requestTimeout: 0,
  headersTimeout: 30_000,
  // Longer than Go's 90 s, so that the client closes first and never sends into a closing connection.
  keepAliveTimeout: 120_000,
};

const FAREWELL_MS = 1000;
const DRAIN_POLL_MS = 20;

export async function bind(server: Server, { host, port }: Address): Promise<number> {
  try {
    await once(server.listen({ host, port }), "listening");
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new Failure(
      "InvalidConfiguration",
      `cannot listen on ${host ?? ""}:${port}: ${cause}; choose another address`,
      {
        retry: "onChange",
        cause: error,
      },
    );
  }
  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}

/** Like Go's servers, it prefers the fastest of the ciphers that Node allows. */
function secureContextOf({ cert, key }: Certificate): Certificate & { ciphers: string } {
  const rank = (cipher: string): number => Number(cipher !== "TLS_AES_128_GCM_SHA256");
  const ciphers = DEFAULT_CIPHERS.split(":").sort((a, b) => rank(a) - rank(b));
  return { cert, key, ciphers: ciphers.join(":") };
}

/** A server that can stop without failing a read. */
export class Listener {
  readonly server: http.Server;
  readonly #sockets = new Set<Socket>();
  #active = 0;
  #draining = false;

  constructor(handle: (response: ServerResponse) => void, options: { tls?: Certificate; idleTimeoutMs: number }) {
    const { tls, idleTimeoutMs } = options;
    this.server = tls
      ? https.createServer({ ...SERVER_OPTIONS, ...secureContextOf(tls), handshakeTimeout: idleTimeoutMs })
      : http.createServer(SERVER_OPTIONS);
    this.server.setTimeout(idleTimeoutMs);
    this.server.on("connection", (socket: Socket) => {
      this.#sockets.add(socket);
      socket.once("close", () => this.#sockets.delete(socket));
    });
    const begin = (response: ServerResponse): void => {
      this.#active++;
      response.on("close", () => this.#active--);
      if (this.#draining) response.setHeader("connection", "close");
      handle(response);
    };
    this.server.on("request", (_request: IncomingMessage, response: ServerResponse) => {
      // A pipelined request waits for its turn: until then it would hold a file, and not hear that its reader left.
      if (response.socket) begin(response);
      else response.once("socket", () => queueMicrotask(() => begin(response)));
    });
  }

  setCertificate(certificate: Certificate): void {
    if (this.server instanceof https.Server) this.server.setSecureContext(secureContextOf(certificate));
  }

  async close(drainMs: number): Promise<void> {
    this.#draining = true;
    // Closing a kept-alive connection races with its next request. Telling that request to close does not.
    if (this.#sockets.size > 0) await sleep(FAREWELL_MS);
    const closed = new Promise((resolve) => this.server.close(resolve));
    await this.#letReadersFinish(performance.now() + drainMs);
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async #letReadersFinish(deadline: number): Promise<void> {
    // Node does not count a connection that has sent nothing as idle, so a quiet second ends the wait too.
    let quietUntil = performance.now() + FAREWELL_MS;
    while (this.#sockets.size > 0 && performance.now() < Math.min(deadline, quietUntil)) {
      this.server.closeIdleConnections();
      await sleep(DRAIN_POLL_MS);
      if (this.#active > 0) quietUntil = performance.now() + FAREWELL_MS;
    }
  }
}
