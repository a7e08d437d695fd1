import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { Peers } from "../../controller/ports.ts";
import type { RevisionId } from "../../store/archive.ts";
import { nameOf } from "../../store/layout.ts";

export type Peer = ReturnType<Peers["list"]>[number];

const CONNECT_TIMEOUT_MS = 2000;

export interface PeerRequest {
  peers: Peers;
  peer: Peer;
  method: "GET" | "POST";
  id: RevisionId;
  idleTimeoutMs: number;
  signal: AbortSignal;
}

export async function askPeer({
  peers,
  peer,
  method,
  id,
  idleTimeoutMs,
  signal,
}: PeerRequest): Promise<IncomingMessage> {
  const { token, ca, servername } = await peers.credentials();
  const url = new URL(`/peers/revisions/${nameOf(id)}`, peer.url);
  const transport = url.protocol === "https:" ? https : http;
  return new Promise((resolve, reject) => {
    const request = transport.request(url, {
      method,
      headers: { authorization: `Bearer ${token}` },
      ca,
      servername,
      signal,
      // The global agent may have been told to use a proxy.
      agent: new transport.Agent(),
      timeout: CONNECT_TIMEOUT_MS,
    });
    // This takes over once the socket has connected.
    request.setTimeout(idleTimeoutMs, () => request.destroy(new Error("it did not answer in time")));
    request.on("response", resolve).on("error", reject).end();
  });
}
